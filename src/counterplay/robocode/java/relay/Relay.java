package relay;

import host.Link;
import java.util.ArrayList;
import java.util.List;
import robocode.*;

/** Passes its events out and takes its orders in. It runs in the sandbox like any other robot. */
public class Relay extends AdvancedRobot {
    // Overwritten in the class file each time the game starts. No other robot can read it.
    private static final String KEY = "--------the key goes here-------";
    private final List<Event> events = new ArrayList<>();

    @Override public void run() {
        while (true) {
            Link.exchange(KEY, this, events);
            events.clear();
            execute();
        }
    }

    @Override public void onScannedRobot(ScannedRobotEvent event) { events.add(event); }
    @Override public void onHitByBullet(HitByBulletEvent event) { events.add(event); }
    @Override public void onHitWall(HitWallEvent event) { events.add(event); }
    @Override public void onHitRobot(HitRobotEvent event) { events.add(event); }
    @Override public void onBulletHit(BulletHitEvent event) { events.add(event); }
    @Override public void onBulletHitBullet(BulletHitBulletEvent event) { events.add(event); }
    @Override public void onBulletMissed(BulletMissedEvent event) { events.add(event); }
    @Override public void onRobotDeath(RobotDeathEvent event) { events.add(event); }
}
