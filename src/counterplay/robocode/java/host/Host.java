package host;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.*;
import robocode.control.*;

/** Runs the game for Python. Arguments: the game's scratch folder, and the seconds a robot may take over a turn. */
final class Host {
    private static final Set<String> fielded = new HashSet<>();

    /** Never returns. */
    static void fail(String reason) {
        Pipe.send(Pipe.FAILURE, reason);
        Watchdog.quit();
    }

    public static void main(String[] arguments) {
        Pipe.claim();
        File home = new File(arguments[0]);
        new Watchdog(home, Integer.parseInt(arguments[1])).start();
        try {
            Link.setKey(Pipe.receiveLines()[0]);
            RobocodeEngine.setLogMessagesEnabled(false);
            RobocodeEngine engine = new RobocodeEngine(home);
            if (System.getSecurityManager() == null)
                fail("The game's sandbox is off. Either the install lacks a jar, or your Java options hold -DNOSECURITY.");
            while (true) {
                Pipe.send(Pipe.DONE, "");
                play(engine, Pipe.receiveLines(), home);
            }
        } catch (Throwable error) {
            error.printStackTrace();
            fail("The game failed: " + error);
        }
    }

    /** The lines are: play or record, width, height, rounds, seed, each robot's side, the relays, then the entrants. */
    private static void play(RobocodeEngine engine, String[] job, File home) throws IOException {
        int width = Integer.parseInt(job[1]), height = Integer.parseInt(job[2]), rounds = Integer.parseInt(job[3]);
        long seed = Long.parseUnsignedLong(job[4]);
        int[] sides = Arrays.stream(job[5].split(" ")).mapToInt(Integer::parseInt).toArray();
        BitSet relays = BitSet.valueOf(new long[] {Long.parseLong(job[6])});
        List<RobotSpecification> robots = new ArrayList<>();
        for (String name : Arrays.copyOfRange(job, 7, job.length)) {
            RobotSpecification[] found = engine.getLocalRepository(name);
            if (found.length == 0 && fielded.contains(name))
                fail("The game has banned " + name + " for breaking its rules, so no more battles can be played.");
            if (found.length == 0) fail("The game cannot load " + name + ". It may need a newer Java or Robocode.");
            fielded.add(name);
            robots.addAll(List.of(found));
        }
        Recorder recorder = job[0].equals("record") ? new Recorder(sides, seed) : null;
        Referee referee = recorder == null ? new Referee(sides, relays) : recorder;
        RandomFactory.setRandom(recorder == null ? new Random(seed) : recorder.random);
        engine.addBattleListener(referee);
        BattlefieldSpecification field = new BattlefieldSpecification(width, height);
        engine.runBattle(new BattleSpecification(rounds, field, robots.toArray(RobotSpecification[]::new)), true);
        engine.removeBattleListener(referee);
        Watchdog.noteIdle();
        if (recorder != null)
            Files.writeString(home.toPath().resolve("trace.json"), recorder.json(width, height, engine.getVersion()));
    }
}
