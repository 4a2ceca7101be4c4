package guest;

/** Throws in the second round. */
public class Crasher extends robocode.Robot {
    @Override public void run() {
        turnRight(30);
        if (getRoundNum() == 1) throw new IllegalStateException("second round");
    }
}
