package guest;

/** Makes Java look for a service on its class path, as robots that print the time do. */
public class Clock extends robocode.Robot {
    @Override public void run() {
        out.println(java.time.ZonedDateTime.now(java.time.ZoneId.of("Europe/Oslo")));
    }
}
