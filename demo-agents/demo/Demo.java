import java.util.ArrayList;
import java.util.List;

/** Something for the agents to watch: one thread computes, one allocates, and main collects. */
public class Demo {
    static class Order {
        final byte[] details = new byte[1024];
    }

    static final List<Order> orders = new ArrayList<>();
    static int primes;

    public static void main(String[] args) throws InterruptedException {
        Thread counter = new Thread(Demo::countPrimes, "prime-counter");
        Thread taker = new Thread(Demo::takeOrders, "order-taker");
        counter.start();
        taker.start();
        counter.join();
        taker.join();
        System.gc();
        System.out.println("Demo: found " + primes + " primes and kept " + orders.size() + " orders");
    }

    static void countPrimes() {
        for (int n = 2; n < 1_000_000; n++) {
            int divisor = 2;
            while (divisor * divisor <= n && n % divisor != 0) divisor++;
            if (divisor * divisor > n) primes++;
        }
    }

    static void takeOrders() {
        for (int n = 0; n < 30_000; n++) {
            Order order = new Order();
            if (n % 3 == 0) orders.add(order);
        }
    }
}
