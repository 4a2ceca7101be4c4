package host;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.ByteBuffer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How one robot behaves in one round, up to the deciding turn. The layout is the record of that name in game.py. */
final class Conduct {
    static final int SIZE = 5;
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static final Pattern SKIP = Pattern.compile("SYSTEM: .* skipped turn (\\d{1,9})");
    private static final Pattern CRASH = Pattern.compile(": (Exception|Throwable|Robot disabled): ");

    private final String name;
    private final Thread thread;
    private final long startNanos;
    private long nanos;
    private int turns, skipped, lastSkip, lastRest;
    private boolean disabled, banned;

    /** `thread` is null for a robot that did not start. */
    Conduct(String name, Thread thread) {
        this.name = name;
        this.thread = thread;
        startNanos = nanos = cpuNanos();
    }

    private long cpuNanos() { return thread == null ? 0 : THREADS.getThreadCpuTime(thread.getId()); }

    void noteTurn() {
        turns++;
        if (thread == null || !thread.isAlive() || thread.getState() == Thread.State.WAITING) lastRest = turns;
        nanos = Math.max(nanos, cpuNanos());
    }

    /** A line on the robot's console. The game reports a skipped turn late, so `lastTurn` bounds those that count. */
    void hear(String line, int lastTurn, boolean decided) {
        Matcher skip = SKIP.matcher(line);
        if (skip.matches() && Integer.parseInt(skip.group(1)) <= lastTurn) {
            skipped++;
            lastSkip = Integer.parseInt(skip.group(1));
        }
        if (line.startsWith("SYSTEM: An error occurred during initialization"))
            Host.fail("The game cannot load " + name + ", which throws an error as it starts.");
        if (!decided && line.startsWith("SYSTEM: ") && line.contains("has not performed any actions"))
            disable(name + " skipped too many turns.");
    }

    /** A line in the game's own log, which is where it tells of what it does to a robot. */
    void read(String line, boolean decided) {
        if (!line.startsWith(name)) return;
        String news = line.substring(name.length());
        if (CRASH.matcher(news).lookingAt()) {
            if (!decided) disable(line);
        } else if (news.contains("has been banned")) {
            banned = true;
        }
    }

    private void disable(String cause) {
        disabled = true;
        Pipe.send(Pipe.WARNING, "Disabled for the round: " + cause);
    }

    void write(ByteBuffer message, boolean timed) {
        // The game tells of skipped turns only when a robot comes back, which a stuck one never does.
        int untold = !timed ? 0 : Math.max(0, turns - Math.max(lastRest + 1, lastSkip));
        Pipe.put(message, turns, skipped + untold, (nanos - startNanos) / 1e9, disabled ? 1 : 0, banned ? 1 : 0);
    }
}
