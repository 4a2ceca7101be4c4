package host;

import java.nio.ByteBuffer;
import java.util.*;
import java.util.concurrent.locks.LockSupport;
import robocode.control.events.*;
import robocode.control.snapshot.*;

/** Follows one battle: starts each round fairly, sees that no turn is skipped, and reports the scores. */
class Referee extends BattleAdaptor {
    private static final int NOBODY = -1, SCORE_SIZE = 7, START_SIZE = 3;
    private static volatile List<String> names = List.of();

    private final int[] sides;
    private final BitSet relays;
    private int winner;
    private Logbook logbook;
    int decidedTurn;
    ITurnSnapshot first, latest;

    Referee(int[] sides, BitSet relays) {
        this.sides = sides;
        this.relays = relays;
    }

    static boolean alive(IRobotSnapshot robot) { return robot.getState() != RobotState.DEAD; }

    /** Those that have not yet ended their turn. The game runs each robot on a thread that bears its name. */
    static List<String> busyRobots() {
        ThreadGroup group = Thread.currentThread().getThreadGroup();
        while (group.getParent() != null) group = group.getParent();
        Thread[] threads = new Thread[group.activeCount() + 16];
        return Arrays.stream(threads, 0, group.enumerate(threads))
            .filter(thread -> names.contains(thread.getName()) && thread.getState() != Thread.State.WAITING)
            .map(Thread::getName).toList();
    }

    void hear(int robot, String line) {
        if (line.startsWith("SYSTEM: ") && line.contains("skipped turn"))
            Host.fail(names.get(robot) + " skipped a turn, so the result would not be its own.");
        if (line.startsWith("SYSTEM: An error occurred during initialization"))
            Host.fail("The game cannot load " + names.get(robot) + ", which throws an error as it starts.");
    }

    @Override public void onRoundStarted(RoundStartedEvent event) {
        Watchdog.noteTurn();
        first = latest = event.getStartSnapshot();
        decidedTurn = 0;
        logbook = new Logbook();
        logbook.note(first);
        names = Arrays.stream(first.getRobots()).map(IRobotSnapshot::getName).toList();
        if (names.size() != sides.length)
            Host.fail("The game could load only " + names + ". The rest may need a newer Java or Robocode.");
        Link.startRound(names, relays);
        // The game's own wait for a robot's first orders is cut short (see home.py), so it is made here.
        while (!busyRobots().isEmpty()) LockSupport.parkNanos(100_000);
        if (!relays.isEmpty() && !Link.hasAnswered()) Host.fail("A relay robot did not start.");
    }

    @Override public void onTurnEnded(TurnEndedEvent event) {
        Watchdog.noteTurn();
        latest = event.getTurnSnapshot();
        if (decidedTurn == 0) logbook.note(latest);
        int standing = 0;
        for (IRobotSnapshot robot : latest.getRobots()) {
            if (alive(robot)) standing |= 1 << sides[robot.getRobotIndex()];
            String output = robot.getOutputStreamSnapshot();
            if (output != null && !output.isEmpty()) output.lines().forEach(line -> hear(robot.getRobotIndex(), line));
        }
        if (decidedTurn == 0 && Integer.bitCount(standing) < 2) {
            decidedTurn = latest.getTurn();
            winner = standing == 0 ? NOBODY : Integer.numberOfTrailingZeros(standing);
            Link.decideRound();
        }
    }

    /** Sends the length and the winner, then for each robot its scores so far and where it started, then the log. */
    @Override public void onRoundEnded(RoundEndedEvent event) {
        if (decidedTurn == 0) Host.fail("A round ended with two sides alive. Border sentries are not supported.");
        Link.endRound();
        ByteBuffer message = Pipe.message(Pipe.ROUND,
            Double.BYTES * (2 + sides.length * (SCORE_SIZE + START_SIZE)) + logbook.bytes());
        Pipe.put(message, decidedTurn, winner);
        for (IRobotSnapshot robot : latest.getRobots()) {
            IScoreSnapshot score = robot.getScoreSnapshot();
            IRobotSnapshot start = first.getRobots()[robot.getRobotIndex()];
            Pipe.put(message, score.getTotalSurvivalScore(), score.getTotalLastSurvivorBonus(),
                score.getTotalBulletDamageScore(), score.getTotalBulletKillBonus(), score.getTotalRammingDamageScore(),
                score.getTotalRammingKillBonus(), score.getTotalFirsts(), start.getX(), start.getY(),
                start.getBodyHeading());
        }
        logbook.write(message);
        Pipe.send(message);
    }

    @Override public void onBattleError(BattleErrorEvent event) { Pipe.send(Pipe.WARNING, event.getError()); }
}
