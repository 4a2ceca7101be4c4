import java.io.*;
import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.net.*;
import java.nio.file.*;
import java.util.*;
import robocode.*;
import robocode.robotinterfaces.*;
import robocode.robotinterfaces.peer.ITeamRobotPeer;

/**
 * Stands in for the game: feeds a jar's robots the turns in a file, and prints their orders and nanoseconds.
 * Arguments: the jar, then a file for each tank of the team. Teams play twice, first to gather the messages.
 */
public class Replay {
    static final List<String> STATUS = List.of("getRoundNum", "getTime", "getOthers", "getX", "getY",
        "getBodyHeading", "getGunHeading", "getRadarHeading", "getVelocity", "getEnergy", "getGunHeat",
        "getDistanceRemaining", "getBodyTurnRemaining", "getGunTurnRemaining", "getRadarTurnRemaining",
        "getBattleFieldWidth", "getBattleFieldHeight");
    static final List<String> ORDERS = List.of("setMove", "setTurnBody", "setTurnGun", "setTurnRadar",
        "setMaxVelocity", "setMaxTurnRate", "setAdjustGunForBodyTurn", "setAdjustRadarForGunTurn",
        "setAdjustRadarForBodyTurn", "setFire", "rescan");
    static final Map<String, Serializable> messages = new HashMap<>();

    static class RoundOver extends RuntimeException {}

    final Iterator<String[]> lines;
    final String[] head; // the robot's class, its name, and its teammates' names
    final StringBuilder out = new StringBuilder();
    final double[] orders = new double[ORDERS.size()];
    double[] status;
    ITeamRobot robot;
    long woken;
    boolean hasCalledRoll;

    Replay(String file) throws IOException {
        lines = Files.readAllLines(Path.of(file)).stream().map(line -> line.split("\t")).iterator();
        head = lines.next();
    }

    public static void main(String[] arguments) throws Exception {
        for (int pass = arguments.length > 2 ? 0 : 1; pass < 2; pass++)
            for (int tank = 1; tank < arguments.length; tank++) {
                Replay replay = new Replay(arguments[tank]);
                replay.play(new URLClassLoader(new URL[] {new File(arguments[0]).toURI().toURL()}));
                if (pass == 1) Files.writeString(Path.of(arguments[tank] + ".orders"), replay.out);
            }
    }

    void play(ClassLoader loader) throws Exception {
        while (lines.hasNext()) {
            status = numbers(lines.next(), 1);
            woken = System.nanoTime();
            robot = (ITeamRobot) loader.loadClass(head[0]).getConstructor().newInstance();
            robot.setPeer((ITeamRobotPeer) Proxy.newProxyInstance(loader, new Class<?>[] {ITeamRobotPeer.class},
                (peer, method, given) -> answer(method.getName(), method.getReturnType(), given)));
            try {
                robot.getRobotRunnable().run();
                throw new AssertionError("The robot stopped before the round ended.");
            } catch (RoundOver over) {
                Arrays.fill(orders, 0);
            }
        }
    }

    Object answer(String method, Class<?> type, Object[] given) {
        if (STATUS.contains(method)) {
            double value = status[STATUS.indexOf(method)];
            return type == int.class ? (Object) (int) value : type == long.class ? (Object) (long) value : (Object) value;
        }
        if (method.equals("getName")) return head[1];
        if (method.equals("getTeammates")) // Misnumbered, as Robocode 1.9.3.9 gives them.
            return head.length > 2 ? Collections.nCopies(head.length - 2, "tank (9)").toArray(new String[0]) : null;
        if (method.equals("broadcastMessage")) messages.put(key(head[1], status[1] + 1), (Serializable) given[0]);
        else if (!method.equals("execute"))
            orders[ORDERS.indexOf(method)] = given == null ? 1 : given[0] instanceof Boolean on ? (on ? 1 : 0) : (Double) given[0];
        if (method.equals("execute") || method.equals("rescan")) playTurn();
        return null;
    }

    String key(String sender, double time) { return sender + " " + status[0] + " " + time; }

    /** A team's roll call takes a turn of its own. */
    boolean answerRollCall() {
        if (hasCalledRoll || head.length == 2) return false;
        for (int mate = 2; mate < head.length; mate++)
            robot.getTeamEventListener().onMessageReceived(now(new MessageEvent(head[mate], "present")));
        return hasCalledRoll = true;
    }

    void playTurn() {
        if (answerRollCall()) return;
        out.append(System.nanoTime() - woken);
        for (double order : orders) out.append(' ').append(order);
        out.append('\n');
        Arrays.fill(orders, 0);
        for (String[] line = lines.next(); !line[0].equals("go"); line = lines.next()) {
            if (line[0].equals("end")) throw new RoundOver();
            if (line[0].equals("status")) status = numbers(line, 1);
            else deliver(line[0], line[1], numbers(line, 2));
        }
        woken = System.nanoTime();
    }

    static double[] numbers(String[] line, int first) {
        return Arrays.stream(line, first, line.length).mapToDouble(Double::parseDouble).toArray();
    }

    <E extends Event> E now(E event) {
        event.setTime((long) status[1]);
        return event;
    }

    /** A bearing and a distance give a position to about 1e-13, and less than that can break a tie. */
    void correctLastScan(double x, double y) {
        try {
            Object tank = field(robot.getClass().getSuperclass().getSuperclass(), "tank").get(null);
            Object[] events = (Object[]) field(tank.getClass(), "events").get(tank);
            Object scan = events[(int) field(tank.getClass(), "event_count").getLong(tank) - 1];
            Field xField = field(scan.getClass(), "x"), yField = field(scan.getClass(), "y");
            if (!(Math.hypot(xField.getDouble(scan) - x, yField.getDouble(scan) - y) < 1e-9))
                throw new AssertionError("A scan was placed wrongly.");
            xField.set(scan, x);
            yField.set(scan, y);
        } catch (ReflectiveOperationException error) {
            throw new AssertionError(error);
        }
    }

    static Field field(Class<?> owner, String name) throws NoSuchFieldException {
        Field field = owner.getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }

    void deliver(String kind, String other, double[] n) {
        double bearing = n[0], distance = n[1], x = n[2], y = n[3], heading = n[4], velocity = n[5], energy = n[6];
        Bullet own = new Bullet(0, 0, 0, n[7], head[1], other, false, 0);
        IBasicEvents to = robot.getBasicEventListener();
        switch (kind) {
            case "SCAN" -> to.onScannedRobot(now(new ScannedRobotEvent(other, energy, bearing, distance, heading, velocity, false) {
                @Override public double getEnergy() {
                    correctLastScan(x, y);
                    return energy;
                }
            }));
            case "HIT_BY_BULLET" -> to.onHitByBullet(now(new HitByBulletEvent(bearing, new Bullet(heading, 0, 0, n[7], other, head[1], false, 0))));
            case "HIT_WALL" -> to.onHitWall(now(new HitWallEvent(bearing)));
            case "HIT_ROBOT" -> to.onHitRobot(now(new HitRobotEvent(other, bearing, energy, n[8] != 0)));
            case "BULLET_HIT" -> to.onBulletHit(now(new BulletHitEvent(other, energy, own)));
            case "BULLET_HIT_BULLET" -> to.onBulletHitBullet(now(new BulletHitBulletEvent(own, new Bullet(heading, x, y, (20 - velocity) / 3, other, null, false, 1))));
            case "BULLET_MISSED" -> to.onBulletMissed(now(new BulletMissedEvent(own)));
            case "ROBOT_DEATH" -> to.onRobotDeath(now(new RobotDeathEvent(other)));
            case "WIN" -> to.onWin(now(new WinEvent()));
            case "DEATH" -> to.onDeath(now(new DeathEvent()));
            default -> {
                Serializable message = messages.get(key(other, status[1]));
                if (message != null) robot.getTeamEventListener().onMessageReceived(now(new MessageEvent(other, message)));
            }
        }
    }
}
