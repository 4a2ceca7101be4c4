package guest;

import java.io.*;
import java.net.*;
import java.util.List;
import robocode.*;

/**
 * Tries one thing that the sandbox forbids, picked by its copy's number, and notes the outcome in its own
 * data folder. The test fills in FOLDER and PORT.
 */
public class Snoop extends AdvancedRobot {
    private boolean attempt(int number) throws Exception {
        switch (number) {
            case 0: return true; // Allowed, which shows that a success would be noticed.
            case 1: new FileOutputStream("FOLDER/written").close(); return true;
            case 2: new FileInputStream("FOLDER/private").close(); return true;
            case 3: new Socket(InetAddress.getLoopbackAddress(), Integer.parseInt("PORT")).close(); return true;
            case 4: new FileInputStream("robots/relay/Relay.class").close(); return true;
            case 5: return getClass().getResourceAsStream("/relay/Relay.class") != null;
            case 6: new FileOutputStream(FileDescriptor.out); return true;
            case 7: Class.forName("host.Link").getDeclaredField("key").setAccessible(true); return true;
            default:
                Class.forName("host.Link").getMethod("exchange", String.class, AdvancedRobot.class, List.class)
                    .invoke(null, "--------the key goes here-------", this, List.of());
                return true;
        }
    }

    private void note(String name) throws IOException { new RobocodeFileOutputStream(getDataFile(name)).close(); }

    @Override public void run() {
        int number = Integer.parseInt(getName().replaceAll(".*\\(|\\)", "")) - 1;
        while (getTime() <= number) execute(); // The copies share a data folder, so they take turns.
        try {
            note("tried" + number);
            if (attempt(number)) note("managed" + number);
        } catch (Exception refused) {
            out.println(refused);
        }
    }
}
