package guest;

/** Never ends its fifth turn. */
public class Stuck extends robocode.AdvancedRobot {
    @Override public void run() {
        while (getTime() < 5) execute();
        while (true) Thread.onSpinWait();
    }
}
