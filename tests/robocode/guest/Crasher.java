package guest;

/** Throws in the second round, and once any other is won. */
public class Crasher extends robocode.Robot {
    @Override public void run() {
        turnRight(30);
        if (getRoundNum() == 1) throw new IllegalStateException("second round");
        while (getOthers() > 0) doNothing();
        throw new IllegalStateException("too late to matter");
    }
}
