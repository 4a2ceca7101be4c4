package guest;

/** Cannot be constructed. */
public class Broken extends robocode.Robot {
    public Broken() { throw new IllegalStateException("broken"); }
}
