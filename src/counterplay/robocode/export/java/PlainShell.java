import java.util.ArrayList;
import robocode.DeathEvent;
import robocode.StatusEvent;

/**
 * A plain robot, which has aim assist and takes no wall damage. The game lets it give an order only by
 * waiting for its end, so here the game delivers the events, and each handler runs inside the game's call.
 */
public abstract class PlainShell extends Shell {
    private boolean started;
    private int depth; // of the routine that is running; the main one is 0

    @Override public final void run() {
        if (roster == null) roster = new Roster(peer.getName(), new ArrayList<String>(), Driver.TEAM);
        beginRound();
        started = true;
        Driver.start();
        carryOn(depth);
    }

    @Override public final void onStatus(StatusEvent status) {
        if (!isPlaying()) return;
        Event event = add(Driver.STATUS, null);
        event.heat = status.getStatus().getGunHeat();
        event.time = (int) status.getTime();
        handle(event);
    }

    @Override public final void onDeath(DeathEvent event) {
        if (isPlaying()) Driver.die();
    }

    @Override final void take(robocode.Event event) {
        if (isPlaying()) handle(note(event));
    }

    private boolean isPlaying() {
        if (started && peer.getTime() != tank.time) readStatus();
        return started && !decided;
    }

    private void handle(Event event) {
        tank.event_count = 0;
        if (!Driver.beginHandler(depth + 1, event)) return;
        try {
            carryOn(++depth);
        } finally { // The game throws its way out of a scan handler that starts again.
            depth--;
        }
    }

    private void carryOn(int routine) {
        for (long wait = Driver.waitOf(routine); ; wait = Driver.waitOf(routine)) {
            setFlags();
            if (tank.shot_power > 0) peer.setFire(tank.shot_power);
            if (wait == Driver.FOR_EVER) return;
            await(wait);
            if (!isPlaying()) return;
            Driver.resume(routine);
        }
    }

    private void await(long wait) {
        if (wait == Driver.DRIVE_DONE) peer.move(tank.distance_left);
        else if (wait == Driver.TURN_DONE) peer.turnBody(tank.turn_left);
        else if (wait == Driver.GUN_DONE) peer.turnGun(tank.gun_left);
        else if (wait == Driver.RADAR_DONE) peer.turnRadar(tank.radar_left);
        else if (wait == Driver.RESCAN) peer.rescan();
        else if (tank.distance_left == peer.getDistanceRemaining() && tank.turn_left == peer.getBodyTurnRemaining()
            && tank.gun_left == peer.getGunTurnRemaining() && tank.radar_left == peer.getRadarTurnRemaining()) peer.execute();
        // Corners puts all its orders aside, and takes them up again.
        else if (tank.distance_left == 0 && tank.turn_left == 0 && tank.gun_left == 0 && tank.radar_left == 0) peer.stop(true);
        else peer.resume();
    }
}
