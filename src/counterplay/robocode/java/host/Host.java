package host;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.*;
import robocode.control.*;

/** Runs the game for Python. Arguments: the game's scratch folder, and the seconds a robot may take over a turn. */
final class Host {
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
            Pipe.send(Pipe.DONE, "");
            while (true) {
                String[] job = Pipe.receiveLines();
                if (!job[0].equals("list")) play(engine, job, home);
                Pipe.send(Pipe.DONE, job[0].equals("list") ? list(engine, job[1]) : "");
            }
        } catch (Throwable error) {
            error.printStackTrace();
            fail("The game failed: " + error);
        }
    }

    /** A line for each robot or team of a jar that can play: its kind, its class, and the robots that it fields. */
    private static String list(RobocodeEngine engine, String jar) {
        StringJoiner lines = new StringJoiner("\n");
        for (RobotSpecification entry : engine.getLocalRepository()) {
            if (!String.valueOf(entry.getJarFile()).contains(jar)) continue;
            RobotSpecification[] members = engine.getLocalRepository(entry.getNameAndVersion());
            if (members.length == 0) continue;
            List<String> fields = new ArrayList<>();
            fields.add(entry.getNameAndVersion().equals(members[0].getTeamId()) ? "robot" : "team");
            fields.add(entry.getClassName());
            for (RobotSpecification member : members) fields.add(member.getNameAndVersion());
            fields.replaceAll(field -> field.replaceAll("\\p{Cntrl}", " "));
            lines.add(String.join("\t", fields));
        }
        return lines.toString();
    }

    /** The lines are: play, timed or record, width, height, rounds, seed, each robot's side, the relays, then the entrants. */
    private static void play(RobocodeEngine engine, String[] job, File home) throws IOException {
        int width = Integer.parseInt(job[1]), height = Integer.parseInt(job[2]), rounds = Integer.parseInt(job[3]);
        long seed = Long.parseUnsignedLong(job[4]);
        int[] sides = Arrays.stream(job[5].split(" ")).mapToInt(Integer::parseInt).toArray();
        BitSet relays = BitSet.valueOf(new long[] {Long.parseLong(job[6])});
        List<RobotSpecification> robots = new ArrayList<>();
        for (String name : Arrays.copyOfRange(job, 7, job.length)) {
            RobotSpecification[] found = engine.getLocalRepository(name);
            if (found.length == 0) fail("The game cannot load " + name + ". It may need a newer Java or Robocode.");
            robots.addAll(List.of(found));
        }
        Recorder recorder = job[0].equals("record") ? new Recorder(sides, seed) : null;
        Referee referee = recorder == null ? new Referee(sides, relays, job[0].equals("timed")) : recorder;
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
