import java.io.BufferedReader;
import java.io.InputStreamReader;

/** Allocates in the method that each line of input names, while another thread collects. */
public class Steps {
    static volatile Object sink;

    static void first() { fill(); }

    static void second() { fill(); }

    static void third() { fill(); }

    static void fill() { for (int i = 0; i < 20_000; i++) sink = new byte[1008]; }

    public static void main(String[] args) throws Exception {
        Thread collector = new Thread(() -> {
            while (true) {
                System.gc();
                java.util.concurrent.locks.LockSupport.parkNanos(50_000_000);
            }
        });
        collector.setDaemon(true);
        collector.start();
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("ready");
        for (String line; (line = in.readLine()) != null; System.out.println("did " + line)) {
            if (line.equals("first")) first();
            else if (line.equals("second")) second();
            else third();
        }
    }
}
