package host;

import java.nio.ByteBuffer;
import java.util.*;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import net.sf.robocode.io.Logger;
import robocode.control.events.*;
import robocode.control.snapshot.*;

/** Follows one battle: starts each round fairly, and reports its scores, the robots' conduct and its log. */
class Referee extends BattleAdaptor {
    private static final int NOBODY = -1, SCORE_SIZE = 7;
    private static volatile List<String> names = List.of();

    private final int[] sides;
    private final BitSet relays;
    private final boolean timed;
    private int winner;
    private Logbook logbook;
    private List<Conduct> conducts;
    private final Queue<String> messages = new ConcurrentLinkedQueue<>();
    int decidedTurn;
    ITurnSnapshot first, latest;

    /** `timed` says that the game's limit on thinking time is in force. */
    Referee(int[] sides, BitSet relays, boolean timed) {
        this.sides = sides;
        this.relays = relays;
        this.timed = timed;
    }

    static boolean alive(IRobotSnapshot robot) { return robot.getState() != RobotState.DEAD; }

    /** The game runs each robot on a thread that bears its name. */
    private static Stream<Thread> robotThreads() {
        ThreadGroup group = Thread.currentThread().getThreadGroup();
        while (group.getParent() != null) group = group.getParent();
        Thread[] threads = new Thread[group.activeCount() + 16];
        return Arrays.stream(threads, 0, group.enumerate(threads)).filter(thread -> names.contains(thread.getName()));
    }

    /** Those that have not yet ended their turn. */
    static List<String> busyRobots() {
        return robotThreads().filter(thread -> thread.getState() != Thread.State.WAITING).map(Thread::getName).toList();
    }

    void hear(int robot, String line) {
        conducts.get(robot).hear(line, decidedTurn == 0 ? latest.getTurn() : decidedTurn, decidedTurn != 0);
    }

    private void readMessages() {
        Logger.logMessage(""); // The game holds back what robots' threads log until its own thread logs.
        while (!messages.isEmpty())
            for (String line : messages.remove().split("\n"))
                for (Conduct conduct : conducts) conduct.read(line.replaceFirst("^\\.+", ""), decidedTurn != 0);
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
        while (!timed && !busyRobots().isEmpty()) LockSupport.parkNanos(100_000);
        if (!relays.isEmpty() && !Link.hasAnswered()) Host.fail("A relay robot did not start.");
        conducts = names.stream().map(name ->
            new Conduct(name, robotThreads().filter(thread -> thread.getName().equals(name)).findAny().orElse(null))).toList();
    }

    @Override public void onTurnEnded(TurnEndedEvent event) {
        Watchdog.noteTurn();
        latest = event.getTurnSnapshot();
        int standing = 0;
        for (IRobotSnapshot robot : latest.getRobots()) {
            if (alive(robot)) standing |= 1 << sides[robot.getRobotIndex()];
            if (alive(robot) && decidedTurn == 0) conducts.get(robot.getRobotIndex()).noteTurn();
            String output = robot.getOutputStreamSnapshot();
            if (output != null && !output.isEmpty()) output.lines().forEach(line -> hear(robot.getRobotIndex(), line));
        }
        if (decidedTurn != 0) return;
        logbook.note(latest);
        if (Integer.bitCount(standing) < 2) {
            decidedTurn = latest.getTurn();
            winner = standing == 0 ? NOBODY : Integer.numberOfTrailingZeros(standing);
            Link.decideRound();
        } else if (Arrays.stream(latest.getRobots()).anyMatch(robot -> robot.getEnergy() == 0)) {
            // A crash drains a robot. One on hearing of the decision, as many have, changes no score.
            readMessages();
        }
    }

    /** Sends the length and the winner, each robot's scores so far, each robot's conduct, and the log. */
    @Override public void onRoundEnded(RoundEndedEvent event) {
        if (decidedTurn == 0) Host.fail("A round ended with two sides alive. Border sentries are not supported.");
        Link.endRound();
        readMessages();
        ByteBuffer message = Pipe.message(Pipe.ROUND,
            Double.BYTES * (2 + sides.length * (SCORE_SIZE + Conduct.SIZE)) + logbook.bytes());
        Pipe.put(message, decidedTurn, winner);
        for (IRobotSnapshot robot : latest.getRobots()) {
            IScoreSnapshot score = robot.getScoreSnapshot();
            Pipe.put(message, score.getTotalSurvivalScore(), score.getTotalLastSurvivorBonus(),
                score.getTotalBulletDamageScore(), score.getTotalBulletKillBonus(), score.getTotalRammingDamageScore(),
                score.getTotalRammingKillBonus(), score.getTotalFirsts());
        }
        conducts.forEach(conduct -> conduct.write(message, timed));
        logbook.write(message);
        Pipe.send(message);
    }

    @Override public void onBattleMessage(BattleMessageEvent event) { messages.add(event.getMessage()); }

    @Override public void onBattleError(BattleErrorEvent event) { Pipe.send(Pipe.WARNING, event.getError()); }
}
