/** Reads numbers from strings that hold one byte in each character. A robot may open no file. */
final class Packed {
    private final String[] pieces;
    private char[] bytes = {};
    private int piece, place;

    Packed(String... pieces) { this.pieces = pieces; }

    private long next(int size) {
        long bits = 0;
        while (size-- > 0) {
            if (place == bytes.length) {
                bytes = pieces[piece++].toCharArray();
                place = 0;
            }
            bits = bits << 8 | bytes[place++];
        }
        return bits;
    }

    boolean nextBoolean() { return next(1) != 0; }
    byte nextByte() { return (byte) next(1); }
    short nextShort() { return (short) next(2); }
    int nextInt() { return (int) next(4); }
    long nextLong() { return next(8); }
    float nextFloat() { return Float.intBitsToFloat(nextInt()); }
    double nextDouble() { return Double.longBitsToDouble(nextLong()); }
}
