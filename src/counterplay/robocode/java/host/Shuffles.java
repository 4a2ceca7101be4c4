package host;

import java.util.*;

/** Draws the same numbers as a plain seeded generator, and notes the permutations that the game makes of them. */
final class Shuffles extends Random {
    private record Shuffle(String phase, boolean ofRobots, int[] order) {}

    private final List<Shuffle> seen = new ArrayList<>();
    private int[] open;

    Shuffles(long seed) { super(seed); }

    @Override public int nextInt(int bound) {
        int pick = super.nextInt(bound);
        if (open == null) {
            open = new int[bound];
            Arrays.setAll(open, place -> place);
        }
        int held = open[bound - 1];
        open[bound - 1] = open[pick];
        open[pick] = held;
        if (bound == 2) {
            List<String> callers = StackWalker.getInstance().walk(frames -> frames
                .filter(frame -> frame.getClassName().endsWith(".Battle"))
                .limit(2).map(StackWalker.StackFrame::getMethodName).toList());
            seen.add(new Shuffle(callers.get(1), callers.get(0).equals("getRobotsAtRandom"), open));
            open = null;
        }
        return pick;
    }

    List<int[]> of(String phase, boolean ofRobots) {
        return seen.stream().filter(s -> s.phase.equals(phase) && s.ofRobots == ofRobots).map(Shuffle::order).toList();
    }

    void forget() { seen.clear(); }
}
