/** What a tank tells its teammates each turn: itself, then each tank that it scanned. A string is quickest to send. */
final class Reports {
    private static final int CHARS_PER_NUMBER = 4;
    private final StringBuilder text = new StringBuilder();

    Reports(String ownName) {
        Tank tank = Shell.tank;
        add(ownName, tank.x, tank.y, tank.heading, tank.velocity, tank.energy);
    }

    void add(String name, Event scan) { add(name, scan.x, scan.y, scan.heading, scan.velocity, scan.energy); }

    private void add(String name, double... numbers) {
        text.append(name).append('\n');
        for (double number : numbers)
            for (int part = 0; part < CHARS_PER_NUMBER; part++)
                text.append((char) (Double.doubleToRawLongBits(number) >>> 16 * part));
    }

    @Override public String toString() { return HEADING + text; }

    private static final String HEADING = "counterplay reports 1\n";

    /** Adds a teammate's reports to the tank's events. Other robots' messages are left alone. */
    static void deliver(Object message) {
        if (!(message instanceof String) || !((String) message).startsWith(HEADING)) return;
        String text = (String) message;
        for (int place = HEADING.length(); place < text.length(); place += 5 * CHARS_PER_NUMBER) {
            String name = text.substring(place, text.indexOf('\n', place));
            place += name.length() + 1;
            if (Shell.roster.numberOf(name) == Shell.roster.number) continue;
            Event report = Shell.add(Driver.REPORT, name);
            report.x = number(text, place, 0);
            report.y = number(text, place, 1);
            report.heading = number(text, place, 2);
            report.velocity = number(text, place, 3);
            report.energy = number(text, place, 4);
        }
    }

    private static double number(String text, int start, int index) {
        long bits = 0;
        for (int part = 0; part < CHARS_PER_NUMBER; part++)
            bits |= (long) text.charAt(start + index * CHARS_PER_NUMBER + part) << 16 * part;
        return Double.longBitsToDouble(bits);
    }
}
