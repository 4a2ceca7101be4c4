import java.io.PrintStream;
import robocode.BulletHitBulletEvent;
import robocode.BulletHitEvent;
import robocode.BulletMissedEvent;
import robocode.HitByBulletEvent;
import robocode.HitRobotEvent;
import robocode.HitWallEvent;
import robocode.RobotDeathEvent;
import robocode.ScannedRobotEvent;
import robocode.WinEvent;
import robocode.robotinterfaces.IBasicEvents;
import robocode.robotinterfaces.IBasicRobot;
import robocode.robotinterfaces.peer.IBasicRobotPeer;
import robocode.robotinterfaces.peer.IStandardRobotPeer;

/**
 * Writes the game's status and events into the records that the translated code reads.
 * The game loads each robot's classes afresh for a battle, so what is static lasts just that long.
 */
public abstract class Shell implements IBasicRobot, IBasicEvents, Runnable {
    static final Tank tank = Driver.TANK;
    static Roster roster;
    IStandardRobotPeer peer;
    boolean decided;

    @Override public final Runnable getRobotRunnable() { return this; }
    @Override public final IBasicEvents getBasicEventListener() { return this; }
    @Override public final void setPeer(IBasicRobotPeer peer) { this.peer = (IStandardRobotPeer) peer; }
    @Override public final void setOut(PrintStream out) {}

    /** Takes one of the game's events, other than status, death and victory. */
    abstract void take(robocode.Event event);

    @Override public final void onScannedRobot(ScannedRobotEvent event) { take(event); }
    @Override public final void onHitByBullet(HitByBulletEvent event) { take(event); }
    @Override public final void onHitWall(HitWallEvent event) { take(event); }
    @Override public final void onHitRobot(HitRobotEvent event) { take(event); }
    @Override public final void onBulletHit(BulletHitEvent event) { take(event); }
    @Override public final void onBulletHitBullet(BulletHitBulletEvent event) { take(event); }
    @Override public final void onBulletMissed(BulletMissedEvent event) { take(event); }
    @Override public final void onRobotDeath(RobotDeathEvent event) { take(event); }
    @Override public final void onWin(WinEvent event) { decided = true; }

    final void beginRound() {
        // The game places it at random. Robots that drew on the game's generator would race each other.
        if (peer.getRoundNum() == 0)
            Driver.seed(31 * Double.doubleToRawLongBits(peer.getX()) + Double.doubleToRawLongBits(peer.getY()));
        tank.tank_count = Math.min(peer.getOthers() + 1, Driver.MAX_TANKS);
        tank.number = roster.number;
        tank.teammates = roster.teammates();
        tank.round_number = peer.getRoundNum();
        tank.field_width = peer.getBattleFieldWidth();
        tank.field_height = peer.getBattleFieldHeight();
        readStatus();
        tank.time = 0; // A team has spent the battle's first turn on its roll call.
        Driver.beginRound();
    }

    final void readStatus() {
        tank.time = peer.getTime();
        tank.others = peer.getOthers();
        tank.x = peer.getX();
        tank.y = peer.getY();
        tank.heading = peer.getBodyHeading();
        tank.gun_heading = peer.getGunHeading();
        tank.radar_heading = peer.getRadarHeading();
        tank.velocity = peer.getVelocity();
        tank.energy = peer.getEnergy();
        tank.heat = peer.getGunHeat();
        tank.distance_left = peer.getDistanceRemaining();
        tank.turn_left = peer.getBodyTurnRemaining();
        tank.gun_left = peer.getGunTurnRemaining();
        tank.radar_left = peer.getRadarTurnRemaining();
        Driver.beginTurn();
    }

    /** Adds it to the tank's events. */
    static Event note(robocode.Event given) {
        Event event;
        if (given instanceof ScannedRobotEvent) {
            ScannedRobotEvent scan = (ScannedRobotEvent) given;
            event = add(Driver.SCAN, scan.getName());
            event.bearing = scan.getBearingRadians();
            event.distance = scan.getDistance();
            event.x = tank.x + event.distance * Math.sin(tank.heading + event.bearing);
            event.y = tank.y + event.distance * Math.cos(tank.heading + event.bearing);
            event.heading = scan.getHeadingRadians();
            event.velocity = scan.getVelocity();
            event.energy = scan.getEnergy();
        } else if (given instanceof HitByBulletEvent) {
            HitByBulletEvent hit = (HitByBulletEvent) given;
            event = add(Driver.HIT_BY_BULLET, hit.getName());
            event.bearing = hit.getBearingRadians();
            event.heading = hit.getHeadingRadians();
            event.power = hit.getPower();
        } else if (given instanceof HitWallEvent) {
            event = add(Driver.HIT_WALL, null);
            event.bearing = ((HitWallEvent) given).getBearingRadians();
        } else if (given instanceof HitRobotEvent) {
            HitRobotEvent ram = (HitRobotEvent) given;
            event = add(Driver.HIT_ROBOT, ram.getName());
            event.bearing = ram.getBearingRadians();
            event.energy = ram.getEnergy();
            event.at_fault = ram.isMyFault();
        } else if (given instanceof BulletHitEvent) {
            BulletHitEvent hit = (BulletHitEvent) given;
            event = add(Driver.BULLET_HIT, hit.getName());
            event.energy = hit.getEnergy();
            event.power = hit.getBullet().getPower();
        } else if (given instanceof BulletHitBulletEvent) {
            robocode.Bullet other = ((BulletHitBulletEvent) given).getHitBullet();
            event = add(Driver.BULLET_HIT_BULLET, other.getName());
            event.power = ((BulletHitBulletEvent) given).getBullet().getPower();
            event.x = other.getX();
            event.y = other.getY();
            event.heading = other.getHeadingRadians();
            event.velocity = other.getVelocity();
        } else if (given instanceof BulletMissedEvent) {
            event = add(Driver.BULLET_MISSED, null);
            event.power = ((BulletMissedEvent) given).getBullet().getPower();
        } else {
            event = add(Driver.ROBOT_DEATH, ((RobotDeathEvent) given).getName());
        }
        event.time = (int) given.getTime();
        return event;
    }

    static Event add(int kind, String other) {
        return Driver.addEvent(kind, other == null ? Driver.NOBODY : roster.numberOf(other));
    }

    final void setFlags() {
        peer.setAdjustGunForBodyTurn(tank.gun_free_of_body);
        peer.setAdjustRadarForGunTurn(tank.radar_free_of_gun);
        peer.setAdjustRadarForBodyTurn(tank.radar_free_of_body);
    }
}
