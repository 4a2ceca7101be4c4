package host;

import java.nio.ByteBuffer;
import java.util.*;
import robocode.control.snapshot.*;

/** One round's states, running scores and shots. States and shots are the records of battle_log.py. */
final class Logbook {
    private static final int STATE_SIZE = 9, SHOT_SIZE = 8, NONE = -1;
    private static final int FLYING = 0, ENDED_AT_WALL = 1, ENDED_AT_TANK = 2, ENDED_AT_BULLET = 3;

    private static final class Shot {
        int number, fired, ended = NONE, fate = FLYING, victim = NONE;
        IBulletSnapshot latest;

        /** Ids repeat when a stalled robot's order fires again, so they alone do not tell shots apart. */
        boolean goesOnAs(IBulletSnapshot bullet) {
            return bullet.getOwnerIndex() == latest.getOwnerIndex() && bullet.getBulletId() == latest.getBulletId()
                && (fate == FLYING || bullet.getState() == latest.getState() && bullet.getFrame() > latest.getFrame());
        }

        double distanceTo(Shot other) {
            return Math.hypot(latest.getX() - other.latest.getX(), latest.getY() - other.latest.getY());
        }
    }

    private final List<double[]> states = new ArrayList<>();
    private final List<Double> points = new ArrayList<>();
    private final List<Shot> shots = new ArrayList<>();
    private List<Shot> listed = List.of();

    void note(ITurnSnapshot turn) {
        for (IRobotSnapshot r : turn.getRobots()) {
            states.add(new double[] {r.getX(), r.getY(), r.getBodyHeading(), r.getGunHeading(), r.getRadarHeading(),
                r.getVelocity(), r.getEnergy(), r.getGunHeat(), Referee.alive(r) ? 1 : 0});
            points.add(r.getScoreSnapshot().getCurrentScore());
        }
        // The game lists bullets in the order of firing, and keeps finished ones for some turns.
        Iterator<Shot> earlier = listed.iterator();
        listed = new ArrayList<>();
        List<Shot> collided = new ArrayList<>();
        for (IBulletSnapshot bullet : turn.getBullets()) {
            if (bullet.isExplosion()) continue;
            Shot shot = find(earlier, bullet, turn.getTurn());
            shot.latest = bullet;
            listed.add(shot);
            if (shot.fate != FLYING || bullet.getState().isActive()) continue;
            shot.ended = turn.getTurn();
            shot.fate = switch (bullet.getState()) {
                case HIT_VICTIM -> ENDED_AT_TANK;
                case HIT_BULLET -> ENDED_AT_BULLET;
                default -> ENDED_AT_WALL;
            };
            if (shot.fate == ENDED_AT_TANK) shot.victim = bullet.getVictimIndex();
            if (shot.fate == ENDED_AT_BULLET) collided.add(shot);
        }
        // The game does not say which bullets met.
        for (Shot shot : collided)
            shot.victim = collided.stream().filter(other -> other.latest.getOwnerIndex() != shot.latest.getOwnerIndex())
                .min(Comparator.comparingDouble(shot::distanceTo)).orElse(shot).number;
    }

    private Shot find(Iterator<Shot> earlier, IBulletSnapshot bullet, int turn) {
        while (earlier.hasNext()) {
            Shot shot = earlier.next();
            if (shot.goesOnAs(bullet)) return shot;
        }
        Shot shot = new Shot();
        shot.number = shots.size();
        shot.fired = turn;
        shots.add(shot);
        return shot;
    }

    int bytes() { return Double.BYTES * (STATE_SIZE * states.size() + points.size() + SHOT_SIZE * shots.size()); }

    void write(ByteBuffer message) {
        for (double[] state : states) Pipe.put(message, state);
        points.forEach(message::putDouble);
        for (Shot shot : shots) {
            for (long value : new long[] {0, shot.latest.getOwnerIndex(), shot.fired, shot.ended, shot.fate, shot.victim})
                message.putLong(value);
            Pipe.put(message, shot.latest.getHeading(), shot.latest.getPower());
        }
    }
}
