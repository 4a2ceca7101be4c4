package host;

import java.io.File;
import java.nio.file.Files;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Ends this process when Python has gone, however it went, or when a robot holds up the game. */
final class Watchdog extends Thread {
    private static final int LOOKS_PER_SECOND = 10;
    private static final CountDownLatch unwanted = new CountDownLatch(1);
    private static volatile boolean moved, playing;

    private final long python = parent();
    private final File home;
    private final int patience;

    Watchdog(File home, int patienceSeconds) {
        this.home = home;
        patience = patienceSeconds;
        setDaemon(true);
    }

    static void noteTurn() { moved = playing = true; }

    static void noteIdle() { playing = false; }

    /** Never returns. A robot's thread may not stop the process itself, so it leaves that to the watchdog. */
    static void quit() {
        unwanted.countDown();
        while (true) LockSupport.park();
    }

    @Override public void run() {
        try {
            // Looks are counted, not the clock, so that a suspended process is not taken for a stuck one.
            int still = 0;
            while (!unwanted.await(1000 / LOOKS_PER_SECOND, TimeUnit.MILLISECONDS)) {
                if (parent() != python) break;
                still = moved || !playing || Pipe.waitsForPython() ? 0 : still + 1;
                moved = false;
                if (still == patience * LOOKS_PER_SECOND) {
                    Pipe.send(Pipe.FAILURE, "A robot has not finished its turn in " + patience + " seconds: "
                        + String.join(", ", Referee.busyRobots()) + ".");
                    break;
                }
            }
            delete(home);
        } catch (InterruptedException nobodyDoes) {
            Thread.currentThread().interrupt();
        } finally {
            Runtime.getRuntime().halt(0);
        }
    }

    private static long parent() { return ProcessHandle.current().parent().map(ProcessHandle::pid).orElse(0L); }

    private static void delete(File file) {
        File[] children = Files.isSymbolicLink(file.toPath()) ? null : file.listFiles();
        if (children != null) for (File child : children) delete(child);
        file.delete();
    }
}
