import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.List;

/** Does a known amount of work once it has read a byte, and exits when it has read another. */
public class Known {
    static class Order {}

    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static final List<Order> orders = new ArrayList<>();
    static volatile long sink;

    static void spend(long millis) {
        long end = THREADS.getCurrentThreadCpuTime() + millis * 1_000_000;
        while (THREADS.getCurrentThreadCpuTime() < end) {
            for (int i = 0; i < 100_000; i++) sink += i;
        }
    }

    static void heavy() { spend(900); }

    static void light() { spend(300); }

    static void take() { orders.add(new Order()); }

    static void serve() {
        heavy();
        light();
        for (int i = 0; i < 500; i++) take();
    }

    public static void main(String[] args) throws Exception {
        System.out.println("ready");
        System.in.read();
        Thread clerk = new Thread(Known::serve, "clerk");
        clerk.start();
        clerk.join();
        System.gc();
        System.out.println("done");
        System.in.read();
    }
}
