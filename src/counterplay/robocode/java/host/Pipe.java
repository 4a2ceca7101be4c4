package host;

import java.io.*;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;

/** Messages to and from Python, over standard input and output. Each is a kind, a length and its bytes. */
final class Pipe {
    static final int DONE = 0, TURN = 1, ROUND = 2, WARNING = 3, FAILURE = 4;
    private static final int HEADER = 8;

    private static final InputStream in = new BufferedInputStream(new FileInputStream(FileDescriptor.in));
    private static final OutputStream out = new FileOutputStream(FileDescriptor.out);
    private static volatile boolean listening;

    /** Afterwards, nothing else in this process can read or write the pipes. */
    static void claim() {
        System.setIn(InputStream.nullInputStream());
        System.setOut(System.err);
    }

    static boolean waitsForPython() { return listening; }

    static ByteBuffer message(int kind, int room) {
        return ByteBuffer.allocate(HEADER + room).order(ByteOrder.nativeOrder()).putInt(kind).putInt(0);
    }

    static void put(ByteBuffer message, double... values) {
        for (double value : values) message.putDouble(value);
    }

    static void send(int kind, String text) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        send(message(kind, bytes.length).put(bytes));
    }

    static synchronized void send(ByteBuffer message) {
        try {
            out.write(message.putInt(4, message.position() - HEADER).array(), 0, message.position());
        } catch (IOException pythonIsGone) {
            Watchdog.quit();
        }
    }

    static ByteBuffer receive() {
        listening = true;
        ByteBuffer content = read(read(HEADER).getInt(4));
        listening = false;
        return content;
    }

    static String[] receiveLines() { return StandardCharsets.UTF_8.decode(receive()).toString().split("\n"); }

    private static ByteBuffer read(int count) {
        byte[] bytes = new byte[count];
        try {
            if (in.readNBytes(bytes, 0, count) < count) throw new EOFException();
        } catch (IOException pythonIsGone) {
            Watchdog.quit();
        }
        return ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
    }
}
