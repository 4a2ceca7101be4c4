/** The operations on numbers in which Python, as Numba compiles it, differs from Java. */
final class Py {
    static int wrap(int index, int length) { return index < 0 ? index + length : index; }

    static int wrap(long index, int length) { return wrap((int) index, length); }

    /** For the items of a slice or a tuple, which Java does not check. */
    static int inside(long index, int length) {
        if (index < -length || index >= length) throw new ArrayIndexOutOfBoundsException((int) index);
        return wrap(index, length);
    }

    static long whole(double number) {
        if (number != (long) number) throw new IllegalArgumentException(number + " is not a whole number");
        return (long) number;
    }

    /** One end of a slice. */
    static int bound(long index, int length) {
        return (int) (index < 0 ? Math.max(index + length, 0) : Math.min(index, length));
    }

    /** One end of a range. No turn is long enough to count to the limit. */
    static int count(long end) { return (int) Math.max(-1 << 30, Math.min(end, 1 << 30)); }

    static boolean before(int count, int stop, int step) { return step > 0 ? count < stop : count > stop; }

    static double min(double a, double b) { return b < a ? b : a; }
    static double max(double a, double b) { return b > a ? b : a; }
    static float min(float a, float b) { return b < a ? b : a; }
    static float max(float a, float b) { return b > a ? b : a; }
    static long minUnsigned(long a, long b) { return Long.compareUnsigned(b, a) < 0 ? b : a; }
    static long maxUnsigned(long a, long b) { return Long.compareUnsigned(b, a) > 0 ? b : a; }

    static long floorDivide(long a, long b) { return b == 0 ? 0 : Math.floorDiv(a, b); }
    static long modulo(long a, long b) { return b == 0 ? 0 : Math.floorMod(a, b); }
    static long floorDivideUnsigned(long a, long b) { return b == 0 ? 0 : Long.divideUnsigned(a, b); }
    static long moduloUnsigned(long a, long b) { return b == 0 ? 0 : Long.remainderUnsigned(a, b); }
    static float floorDivide(float a, float b) { return (float) floorDivide((double) a, b); }
    static float modulo(float a, float b) { return (float) modulo((double) a, b); }

    static double modulo(double a, double b) {
        double rest = a % b;
        return rest == 0 ? Math.copySign(0, b) : rest < 0 != b < 0 ? rest + b : rest;
    }

    static double floorDivide(double a, double b) {
        if (b == 0) return a / b;
        double rest = a % b;
        return Math.rint((a - rest) / b - (rest != 0 && rest < 0 != b < 0 ? 1 : 0));
    }

    static double power(double base, double exponent) { return Math.pow(base, exponent); }
    static float power(float base, float exponent) { return (float) Math.pow(base, exponent); }

    // Whole powers are taken by squaring, which rounds otherwise than Math.pow.

    static double power(double base, long exponent) {
        if (exponent == 2) return base * base;
        double result = 1;
        for (long left = Math.abs(exponent); left != 0; left >>>= 1, base *= base)
            if ((left & 1) != 0) result *= base;
        return exponent < 0 ? 1 / result : result;
    }

    static float power(float base, long exponent) {
        if (exponent == 2) return base * base;
        float result = 1;
        for (long left = Math.abs(exponent); left != 0; left >>>= 1, base *= base)
            if ((left & 1) != 0) result *= base;
        return exponent < 0 ? 1 / result : result;
    }

    static long power(long base, long exponent) {
        if (exponent < 0 && Math.abs(base) != 1) return 0;
        long result = 1;
        for (long left = Math.abs(exponent); left != 0; left >>>= 1, base *= base)
            if ((left & 1) != 0) result *= base;
        return result;
    }

    static double round(double number, long digits) {
        double scale = Math.pow(10, Math.abs(digits));
        return digits < 0 ? Math.rint(number / scale) * scale : Math.rint(number * scale) / scale;
    }

    static double truncate(double number) { return number < 0 ? Math.ceil(number) : Math.floor(number); }

    static double log2(double number) {
        if (!(number >= Double.MIN_NORMAL) || Double.isInfinite(number)) return Math.log(number) / Math.log(2);
        int exponent = Math.getExponent(number * Math.sqrt(2));
        return exponent + Math.log(Math.scalb(number, -exponent)) / Math.log(2);
    }

    static double unsignedToDouble(long bits) { return bits >= 0 ? bits : 2.0 * (bits >>> 1 | bits & 1); }

    /** The game shows this in the robot's own console. */
    static void print(Object... words) {
        StringBuilder line = new StringBuilder();
        for (Object word : words) line.append(line.length() > 0 ? " " : "").append(word);
        System.out.println(line);
    }
}
