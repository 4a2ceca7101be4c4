package guest;

import robocode.*;

/** Stands still and shoots at what it sees. Now and then it thinks far longer than a robot usually may. */
public class Shooter extends AdvancedRobot {
    @Override public void run() {
        while (true) turnGunRight(5);
    }

    @Override public void onStatus(StatusEvent event) {
        long until = System.nanoTime() + (getTime() == 0 || getTime() == 40 ? 150_000_000 : 0);
        while (System.nanoTime() < until) Thread.onSpinWait();
    }

    @Override public void onScannedRobot(ScannedRobotEvent event) {
        setTurnGunRight(robocode.util.Utils.normalRelativeAngleDegrees(getHeading() + event.getBearing() - getGunHeading()));
        if (Math.abs(getGunTurnRemaining()) < 1) setFire(3);
        scan();
    }
}
