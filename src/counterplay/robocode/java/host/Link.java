package host;

import java.nio.ByteBuffer;
import java.util.*;
import robocode.*;

/** Gathers a turn from every living relay, sends it to Python in one message, and hands out the orders. */
public final class Link {
    // The layouts and the kinds of event are those of pilots.py.
    private static final int MAX_TANKS = 10, MAX_EVENTS = 640, STATUS_SIZE = 15, EVENT_SIZE = 9, ORDERS_SIZE = 8;
    private static final int SCAN = 10, HIT_BY_BULLET = 20, HIT_WALL = 30, HIT_ROBOT = 40, BULLET_HIT = 50,
        BULLET_HIT_BULLET = 55, BULLET_MISSED = 60, ROBOT_DEATH = 70, NOBODY = -1;
    private static final int KIND = 1, OTHER = 2;

    private static final Object lock = new Object();
    private static final double[][] statuses = new double[MAX_TANKS][];
    private static final List<double[]> events = new ArrayList<>();
    private static final BitSet awaited = new BitSet(), alive = new BitSet();
    private static String key;
    private static List<String> names; // null until the round has been announced
    private static boolean decided;
    private static long exchanges; // in this round
    private static ByteBuffer orders;

    private Link() {}

    static void setKey(String secret) { key = secret; }

    static void startRound(List<String> robots, BitSet relays) {
        synchronized (lock) {
            names = robots;
            exchanges = 0;
            alive.clear();
            alive.or(relays);
            awaited.or(relays);
            lock.notifyAll();
        }
    }

    static boolean hasAnswered() { synchronized (lock) { return exchanges > 0; } }

    static void decideRound() { synchronized (lock) { decided = true; } }

    static void endRound() { synchronized (lock) { decided = false; names = null; } }

    /** The one method that robots can see. Without the key it does nothing. */
    public static void exchange(String given, AdvancedRobot robot, List<Event> happened) {
        if (!key.equals(given)) throw new SecurityException("Only counterplay's relay may use the link.");
        synchronized (lock) {
            if (decided) return;
            while (names == null) pause();
            int number = names.indexOf(robot.getName());
            statuses[number] = statusOf(robot);
            for (Event event : happened) {
                double[] row = describe(robot, number, event);
                if (row[KIND] == ROBOT_DEATH) {
                    alive.clear((int) row[OTHER]);
                    awaited.clear((int) row[OTHER]);
                }
                events.add(row);
            }
            awaited.clear(number);
            long before = exchanges;
            if (awaited.isEmpty()) askPython();
            while (exchanges == before) pause();
            obey(robot, number);
        }
    }

    /** A timed wait, by which the referee tells a relay that is waiting here from one that is ready. */
    private static void pause() {
        try {
            lock.wait(60_000);
        } catch (InterruptedException stopped) {
            throw new IllegalStateException(stopped);
        }
    }

    private static void askPython() {
        int count = Math.min(events.size(), MAX_EVENTS);
        ByteBuffer message = Pipe.message(Pipe.TURN, Double.BYTES * (1 + MAX_TANKS * STATUS_SIZE + count * EVENT_SIZE));
        message.putDouble(count);
        for (int number = 0; number < MAX_TANKS; number++)
            Pipe.put(message, alive.get(number) ? statuses[number] : new double[STATUS_SIZE]);
        events.sort(Comparator.comparingDouble(row -> row[OTHER]));
        for (double[] row : events.subList(0, count)) Pipe.put(message, row);
        Pipe.send(message);
        orders = Pipe.receive();
        events.clear();
        awaited.or(alive);
        exchanges++;
        lock.notifyAll();
    }

    private static double[] statusOf(AdvancedRobot robot) {
        return new double[] {
            1, robot.getTime(), robot.getOthers(), robot.getX(), robot.getY(), robot.getHeadingRadians(),
            robot.getGunHeadingRadians(), robot.getRadarHeadingRadians(), robot.getVelocity(), robot.getEnergy(),
            robot.getGunHeat(), robot.getDistanceRemaining(), robot.getTurnRemainingRadians(),
            robot.getGunTurnRemainingRadians(), robot.getRadarTurnRemainingRadians(),
        };
    }

    /** Receiver, kind, other, bearing, distance, heading, velocity, energy, and the power or own fault. */
    private static double[] describe(AdvancedRobot robot, int to, Event event) {
        if (event instanceof ScannedRobotEvent e)
            return row(to, SCAN, e.getName(), e.getBearingRadians(), e.getDistance(), e.getHeadingRadians(),
                e.getVelocity(), e.getEnergy(), 0);
        if (event instanceof HitByBulletEvent e)
            return row(to, HIT_BY_BULLET, e.getName(), e.getBearingRadians(), 0, e.getHeadingRadians(), 0, 0,
                e.getPower());
        if (event instanceof HitWallEvent e) return row(to, HIT_WALL, null, e.getBearingRadians(), 0, 0, 0, 0, 0);
        if (event instanceof HitRobotEvent e)
            return row(to, HIT_ROBOT, e.getName(), e.getBearingRadians(), 0, 0, 0, e.getEnergy(), e.isMyFault() ? 1 : 0);
        if (event instanceof BulletHitEvent e)
            return row(to, BULLET_HIT, e.getName(), 0, 0, 0, 0, e.getEnergy(), e.getBullet().getPower());
        if (event instanceof BulletHitBulletEvent e) {
            Bullet met = e.getHitBullet();
            double x = met.getX() - robot.getX(), y = met.getY() - robot.getY();
            return row(to, BULLET_HIT_BULLET, met.getName(), Math.atan2(x, y) - robot.getHeadingRadians(),
                Math.hypot(x, y), met.getHeadingRadians(), met.getVelocity(), 0, e.getBullet().getPower());
        }
        if (event instanceof BulletMissedEvent e)
            return row(to, BULLET_MISSED, null, 0, 0, 0, 0, 0, e.getBullet().getPower());
        return row(to, ROBOT_DEATH, ((RobotDeathEvent) event).getName(), 0, 0, 0, 0, 0, 0);
    }

    private static double[] row(int to, int kind, String other, double... values) {
        double[] row = Arrays.copyOf(new double[] {to, kind, other == null ? NOBODY : names.indexOf(other)}, EVENT_SIZE);
        if (other != null && row[OTHER] == NOBODY) Host.fail("The game spoke of an unknown robot, " + other + ".");
        System.arraycopy(values, 0, row, OTHER + 1, values.length);
        return row;
    }

    private static void obey(AdvancedRobot robot, int number) {
        orders.position(number * ORDERS_SIZE * Double.BYTES);
        robot.setAhead(orders.getDouble());
        robot.setTurnRightRadians(orders.getDouble());
        robot.setTurnGunRightRadians(orders.getDouble());
        robot.setTurnRadarRightRadians(orders.getDouble());
        robot.setAdjustGunForRobotTurn(orders.getDouble() != 0);
        robot.setAdjustRadarForGunTurn(orders.getDouble() != 0);
        robot.setAdjustRadarForRobotTurn(orders.getDouble() != 0);
        double power = orders.getDouble();
        if (power > 0) robot.setFire(power);
    }
}
