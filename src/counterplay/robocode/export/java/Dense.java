/** The one primitive of a policy's network. It adds in the order of `dense_block` in arithmetic.py, so it rounds alike. */
final class Dense {
    private static final int LANES = 32, UNROLL = 4;
    private static final float[][] sums = new float[UNROLL][LANES];

    static void block(float[] weights, long offset, float[] inputs, long count, float[] outputs, long first, float floor) {
        for (int lane = 0; lane < LANES; lane++)
            for (int step = 0; step < UNROLL; step++) sums[step][lane] = step == 0 ? weights[(int) offset + lane] : 0;
        for (int input = 0; input < (int) count; input++) {
            float[] sum = sums[input % UNROLL];
            int row = (int) offset + (input + 1) * LANES;
            // Java 8 has no fused multiply-add, but a product of floats is exact as a double.
            double value = inputs[input];
            if (value != 0) for (int lane = 0; lane < LANES; lane++) sum[lane] = (float) (sum[lane] + value * weights[row + lane]);
        }
        for (int lane = 0; lane < LANES; lane++) {
            float total = sums[0][lane];
            for (int step = 1; step < UNROLL; step++) total += sums[step][lane];
            outputs[(int) first + lane] = total < floor ? floor : total;
        }
    }
}
