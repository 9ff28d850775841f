/** Waits for its input to end, then starts a thread named "probe" and waits for another. */
public class Lifecycle {
    static volatile boolean done;
    static final Thread helper = new Thread("helper") {
        @Override
        public void run() {
            while (!done) {
                java.util.concurrent.locks.LockSupport.parkNanos(1_000_000);
            }
        }
    };

    static {
        helper.start();
    }

    public static void main(String[] args) throws Exception {
        System.out.println("main");
        while (System.in.read() != -1) {}
        Thread probe = new Thread("probe");
        probe.start();
        probe.join();
        done = true;
        helper.join();
        System.out.println("done");
    }
}
