package host;

import java.util.*;
import robocode.control.events.*;
import robocode.control.snapshot.*;

/** Writes one round between puppets as a trace of format 1. */
final class Recorder extends Referee {
    private static final int TURNS_AFTER_DECISION = 10, FINISHED = -1;

    final Shuffles random;
    private final long seed;
    private final Map<String, Integer> robotNumbers = new HashMap<>(), bulletNumbers = new HashMap<>();
    // Both are keyed by "turn/robot".
    private final Map<String, String> commands = new HashMap<>();
    private final Map<String, List<String>> events = new HashMap<>();
    private final List<String> outcomes = new ArrayList<>();
    private final List<IRobotSnapshot[]> robotsAt = new ArrayList<>();

    Recorder(int[] sides, long seed) {
        super(sides, new BitSet(), false);
        this.seed = seed;
        random = new Shuffles(seed);
    }

    private static String list(Object... items) { return Arrays.toString(items); }

    private static String quoted(String text) { return '"' + text + '"'; }

    /** Takes names and values in turn. */
    private static String fields(Object... items) {
        StringJoiner text = new StringJoiner(",");
        for (int place = 0; place < items.length; place += 2) text.add(quoted("" + items[place]) + ":" + items[place + 1]);
        return text.toString();
    }

    private static String key(IBulletSnapshot bullet) { return bullet.getOwnerIndex() + "/" + bullet.getBulletId(); }

    private static List<String> states(IRobotSnapshot[] robots) {
        return Arrays.stream(robots).map(r -> !alive(r) ? "null" : list(r.getX(), r.getY(), r.getBodyHeading(),
            r.getGunHeading(), r.getRadarHeading(), r.getVelocity(), r.getEnergy(), r.getGunHeat())).toList();
    }

    @Override public void onRoundStarted(RoundStartedEvent event) {
        super.onRoundStarted(event);
        robotsAt.add(first.getRobots());
        for (IRobotSnapshot robot : first.getRobots()) robotNumbers.put(robot.getName(), robot.getRobotIndex());
        random.forget();
    }

    @Override void hear(int robot, String line) {
        super.hear(robot, line);
        String[] parts = line.split(" ", 3);
        if (parts[0].equals("C")) commands.put(parts[1] + "/" + robot, parts[2]);
        if (!parts[0].equals("E")) return;
        String[] values = parts[2].split("\\|");
        values[0] = quoted(values[0]);
        for (int place = 1; place < values.length; place++)
            if (values[place].startsWith("@")) values[place] = "" + robotNumbers.get(values[place].substring(1));
        events.computeIfAbsent(parts[1] + "/" + robot, key -> new ArrayList<>()).add(list((Object[]) values));
    }

    @Override public void onTurnEnded(TurnEndedEvent event) {
        ITurnSnapshot previous = latest;
        super.onTurnEnded(event);
        if (decidedTurn == 0 || latest.getTurn() <= decidedTurn + TURNS_AFTER_DECISION) {
            outcomes.add(bullets(previous) + "," + moves(previous));
            robotsAt.add(latest.getRobots());
        }
        random.forget();
    }

    private String bullets(ITurnSnapshot previous) {
        // The list that the game shuffles also holds finished bullets and explosions.
        List<Integer> slots = new ArrayList<>(), struck = new ArrayList<>(), order = new ArrayList<>();
        for (IBulletSnapshot bullet : previous.getBullets())
            slots.add(bullet.getState().isActive() ? bulletNumbers.get(key(bullet)) : FINISHED);
        List<String> fired = new ArrayList<>(), flying = new ArrayList<>(), ended = new ArrayList<>();
        for (IBulletSnapshot bullet : latest.getBullets()) {
            if (bullet.getBulletId() == 0) continue;
            if (bulletNumbers.putIfAbsent(key(bullet), bulletNumbers.size()) == null) {
                slots.add(bulletNumbers.size() - 1);
                fired.add(list(bulletNumbers.size() - 1, bullet.getOwnerIndex(), bullet.getPower(), bullet.getHeading()));
            }
            int number = bulletNumbers.get(key(bullet));
            if (bullet.getState().isActive()) flying.add(list(number, bullet.getX(), bullet.getY()));
            else if (slots.contains(number)) {
                boolean hit = bullet.getState() == BulletState.HIT_VICTIM;
                if (hit) struck.add(number);
                String cause = hit ? "robot" : bullet.getState() == BulletState.HIT_WALL ? "wall" : "bullet";
                ended.add(list(number, quoted(cause), hit ? bullet.getVictimIndex() : null));
            }
        }
        int[] visits = slots.size() > 1 ? random.of("updateBullets", false).get(0) : new int[slots.size()];
        List<int[]> tried = random.of("updateBullets", true);
        List<String> targets = new ArrayList<>();
        for (int place = 0; place < visits.length; place++) {
            int number = slots.get(visits[place]);
            if (number != FINISHED) order.add(number);
            if (struck.contains(number)) targets.add(list(number, Arrays.toString(tried.get(place))));
        }
        return fields("bullet_order", order, "target_order", targets, "fired", fired, "bullets", flying, "ended", ended);
    }

    private String moves(ITurnSnapshot previous) {
        List<int[]> shuffles = random.of("updateRobots", true);
        int[] movers = shuffles.get(0);
        List<String> contacts = new ArrayList<>();
        for (int place = 0; place < movers.length; place++) {
            IRobotSnapshot robot = latest.getRobots()[movers[place]];
            if (robot.getState() == RobotState.HIT_ROBOT || alive(previous.getRobots()[movers[place]]) && !alive(robot))
                contacts.add(list(movers[place], Arrays.toString(shuffles.get(place + 1))));
        }
        return fields("move_order", Arrays.toString(movers), "contact_order", contacts, "state", states(latest.getRobots()));
    }

    String json(int width, int height, String version) {
        List<String> robots = new ArrayList<>(), scores = new ArrayList<>(), turns = new ArrayList<>();
        Set<Integer> teams = new HashSet<>();
        for (IRobotSnapshot robot : latest.getRobots()) {
            int team = robot.getTeamIndex();
            robots.add("{" + fields("name", quoted(robot.getName().replaceAll("[* ].*", "")),
                "team", team < 0 ? null : team, "leader", team >= 0 && teams.add(team)) + "}");
            IScoreSnapshot score = robot.getScoreSnapshot();
            scores.add("{" + fields("total", score.getTotalScore(), "survival", score.getTotalSurvivalScore(),
                "last_survivor", score.getTotalLastSurvivorBonus(), "bullet_damage", score.getTotalBulletDamageScore(),
                "bullet_kill", score.getTotalBulletKillBonus(), "ram_damage", score.getTotalRammingDamageScore(),
                "ram_kill", score.getTotalRammingKillBonus(), "firsts", score.getTotalFirsts()) + "}");
        }
        for (int time = 1; time <= outcomes.size(); time++) {
            List<Object> given = new ArrayList<>(), got = new ArrayList<>();
            for (int robot = 0; robot < robots.size(); robot++) {
                given.add(alive(robotsAt.get(time - 1)[robot]) ? commands.get(time + "/" + robot) : null);
                got.add(alive(robotsAt.get(time)[robot]) ? events.getOrDefault(time + "/" + robot, List.of()) : null);
            }
            turns.add("\n{" + fields("t", time, "commands", given, "events", got) + "," + outcomes.get(time - 1) + "}");
        }
        return "{" + fields("format", 1, "game_version", quoted(version), "name", quoted("recorded"), "seed", seed,
            "width", width, "height", height, "gun_cooling_rate", 0.1, "inactivity_turns", 450, "robots", robots,
            "initial", states(first.getRobots()), "decided_turn", decidedTurn, "total_turns", latest.getTurn(),
            "scores", scores, "turns", turns) + "}\n";
    }
}
