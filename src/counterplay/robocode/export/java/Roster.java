import java.util.ArrayList;
import java.util.List;

/** Numbers for the game's names, which hold for a battle: its own team first, then enemies as they are met. */
final class Roster {
    private final List<String> team = new ArrayList<>(), silent = new ArrayList<>(), enemies = new ArrayList<>();
    final int number, teamSize;

    /**
     * `heard` are the teammates that sent a message. The rest of `listed` are known by their class when met,
     * because Robocode 1.9.3.9 lists teammates under other numbers than the ones in their names.
     */
    Roster(String own, List<String> heard, String[] listed) {
        team.add(own);
        team.addAll(heard);
        team.sort(null);
        for (String name : listed) silent.add(classOf(name));
        for (String name : team) silent.remove(classOf(name));
        number = team.indexOf(own);
        teamSize = team.size() + silent.size();
    }

    private static String classOf(String name) { return name.split("[ *]")[0]; }

    long teammates() { return (1L << teamSize) - 1 - (1L << number); }

    int numberOf(String name) {
        if (!team.contains(name) && !enemies.contains(name)) (silent.remove(classOf(name)) ? team : enemies).add(name);
        return team.contains(name) ? team.indexOf(name) : Math.min(teamSize + enemies.indexOf(name), Driver.MAX_TANKS - 1);
    }
}
