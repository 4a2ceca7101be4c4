import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import robocode.CustomEvent;
import robocode.DeathEvent;
import robocode.HitRobotEvent;
import robocode.HitWallEvent;
import robocode.MessageEvent;
import robocode.RobotDeathEvent;
import robocode.ScannedRobotEvent;
import robocode.SkippedTurnEvent;
import robocode.StatusEvent;
import robocode.robotinterfaces.IAdvancedEvents;
import robocode.robotinterfaces.ITeamEvents;
import robocode.robotinterfaces.ITeamRobot;
import robocode.robotinterfaces.peer.ITeamRobotPeer;

/** Each turn: status and events in, one step of the translated code, and orders out. */
public abstract class AdvancedShell extends Shell implements ITeamRobot, IAdvancedEvents, ITeamEvents {
    private static final Comparator<robocode.Event> AS_THEY_HAPPENED = new Comparator<robocode.Event>() {
        @Override public int compare(robocode.Event a, robocode.Event b) { return rank(a) - rank(b); }
    };
    private final List<robocode.Event> events = new ArrayList<>();

    @Override public final IAdvancedEvents getAdvancedEventListener() { return this; }
    @Override public final ITeamEvents getTeamEventListener() { return this; }
    @Override public final void onStatus(StatusEvent event) {}
    @Override public final void onSkippedTurn(SkippedTurnEvent event) {}
    @Override public final void onCustomEvent(CustomEvent event) {}
    @Override public final void onMessageReceived(MessageEvent event) { take(event); }
    @Override final void take(robocode.Event event) { events.add(event); }

    @Override public final void onDeath(DeathEvent event) {
        if (decided || roster == null) return;
        readStatus();
        Driver.die();
    }

    @Override public final void run() {
        ITeamRobotPeer game = (ITeamRobotPeer) peer;
        if (roster == null) roster = callTheRoll(game);
        beginRound();
        Driver.start();
        // The game plays on for show once a round is decided. Nothing is to be learned from that.
        while (!decided) {
            obey(game);
            readStatus();
            Reports reports = tank.shares_scans ? new Reports(game.getName()) : null;
            readEvents(reports);
            if (reports != null) send(game, reports.toString());
            Driver.step(decided);
        }
        obey(game);
        game.setMove(0);
    }

    /** Messages reach only teammates, so those who answer are the team. */
    private Roster callTheRoll(ITeamRobotPeer game) {
        String[] listed = game.getTeammates();
        List<String> heard = new ArrayList<>();
        if (listed == null) return new Roster(game.getName(), heard, new String[0]);
        send(game, "present");
        game.execute();
        for (robocode.Event event : events) {
            String sender = event instanceof MessageEvent ? ((MessageEvent) event).getSender() : null;
            if (sender != null && !heard.contains(sender)) heard.add(sender);
        }
        events.clear();
        return new Roster(game.getName(), heard, listed);
    }

    private void readEvents(Reports reports) {
        events.sort(AS_THEY_HAPPENED);
        for (robocode.Event event : events) {
            boolean isSighting = event instanceof ScannedRobotEvent || event instanceof MessageEvent;
            // After a skipped turn, an old sighting would be taken for a new one.
            if (isSighting && event.getTime() < tank.time) continue;
            if (event instanceof MessageEvent) {
                if (reports != null) Reports.deliver(((MessageEvent) event).getMessage());
                continue;
            }
            Event noted = note(event);
            if (isSighting && reports != null) reports.add(((ScannedRobotEvent) event).getName(), noted);
        }
        events.clear();
    }

    /** Bullets move, then tanks; then each tank in turn scans and reports; deaths are announced last. */
    private static int rank(robocode.Event event) {
        int tanks = Driver.MAX_TANKS;
        if (event instanceof RobotDeathEvent) return tanks * tanks + roster.numberOf(((RobotDeathEvent) event).getName());
        if (event instanceof MessageEvent) return tanks * roster.numberOf(((MessageEvent) event).getSender());
        if (event instanceof ScannedRobotEvent)
            return tanks * roster.number + roster.numberOf(((ScannedRobotEvent) event).getName());
        return event instanceof HitWallEvent || event instanceof HitRobotEvent ? -1 : -2;
    }

    private static void send(ITeamRobotPeer game, String message) {
        try {
            game.broadcastMessage(message);
        } catch (IOException tooLong) {
            throw new IllegalStateException(tooLong);
        }
    }

    private void obey(ITeamRobotPeer game) {
        game.setMove(tank.distance_left);
        game.setTurnBody(tank.turn_left);
        game.setTurnGun(tank.gun_left);
        game.setTurnRadar(tank.radar_left);
        game.setMaxVelocity(tank.speed_cap);
        game.setMaxTurnRate(tank.turn_cap);
        setFlags();
        // Last, because a robot that fires away all its energy can give no more orders.
        if (tank.shot_power > 0) game.setFire(tank.shot_power);
        if (tank.scans) game.rescan();
        else game.execute();
    }
}
