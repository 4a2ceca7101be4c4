package guest;

/** Throws before its first turn. */
public class Faulty extends robocode.Robot {
    @Override public void run() { throw new IllegalStateException("at once"); }
}
