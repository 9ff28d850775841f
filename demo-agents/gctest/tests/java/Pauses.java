import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;

/** Takes each argument as a step. */
public class Pauses {
    static class Tracked {}
    static class Subclass extends Tracked {}

    static final List<Object> kept = new ArrayList<>();
    static Object[] chain;
    static volatile Object sink;

    public static void main(String[] steps) throws Exception {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        for (String step : steps) {
            switch (step) {
                case "gc": System.gc(); break;
                case "churn": for (int i = 0; i < 10_000; i++) sink = new byte[10_000]; break;
                case "hold": for (int i = 0; i < 2048; i++) kept.add(new byte[10_240]); break;
                case "create":
                    for (int i = 0; i < 1000; i++) kept.add(new Tracked());
                    kept.add(new Subclass());
                    break;
                case "release": kept.subList(0, 600).clear(); break;
                case "exhaust": exhaust(); break;
                case "storm": storm(); break;
                case "wait": System.out.println("waiting"); in.readLine(); break;
                case "exit": System.exit(7); break;
                default: throw new IllegalArgumentException(step);
            }
        }
    }

    /** Keeps the heap full for a while, so that the watcher meets it so. */
    static void exhaust() throws InterruptedException {
        Thread.sleep(1);
        for (int size = 4096; size > 0; size /= 8) {
            try {
                while (true) {
                    Object[] link = new Object[size];
                    link[0] = chain;
                    chain = link;
                }
            } catch (OutOfMemoryError full) {
                // Fill the gaps with smaller links.
            }
        }
        try {
            Thread.sleep(200);
        } catch (OutOfMemoryError full) {
            // Newer JDKs may allocate to sleep.
        }
        chain = null;
    }

    /** Leaves a daemon that collects without end. */
    static void storm() throws InterruptedException {
        Thread daemon = new Thread(() -> { while (true) System.gc(); });
        daemon.setDaemon(true);
        daemon.start();
        System.gc();
        Thread.sleep(100);
    }
}
