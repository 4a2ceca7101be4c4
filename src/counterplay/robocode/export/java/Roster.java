import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Numbers for the game's names, which hold for a battle: its own team first, then enemies as they are met. */
final class Roster {
    private final List<String> team = new ArrayList<>(), enemies = new ArrayList<>();
    private final String[] members;
    final int number, teamSize;

    /** `mates` is null if the game does not name them. They are then known by their class, as they are met. */
    Roster(String own, String[] mates, String[] members) {
        team.add(own);
        if (mates != null) team.addAll(Arrays.asList(mates));
        team.sort(null);
        this.members = mates == null ? members : new String[0];
        number = team.indexOf(own);
        teamSize = Math.max(team.size(), this.members.length);
    }

    long teammates() { return (1L << teamSize) - 1 - (1L << number); }

    int numberOf(String name) {
        if (team.contains(name)) return team.indexOf(name);
        if (!enemies.contains(name)) {
            boolean isMate = team.size() < teamSize && Arrays.asList(members).contains(name.split("[ *]")[0]);
            (isMate ? team : enemies).add(name);
            if (isMate) return team.size() - 1;
        }
        return Math.min(teamSize + enemies.indexOf(name), Driver.MAX_TANKS - 1);
    }
}
