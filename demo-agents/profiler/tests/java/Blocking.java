import java.net.*;
import java.nio.channels.Selector;
import java.util.concurrent.*;

/** Scenes for wall-clock samples: `crowd`, or the scale of the times in `alternate`. */
public class Blocking {
    static final CountDownLatch STARTED = new CountDownLatch(4001), NEVER = new CountDownLatch(1);
    static volatile long sink;

    static void spin(long nanos) {
        for (long end = System.nanoTime() + nanos; System.nanoTime() < end; ) for (int i = 0; i < 100; i++) sink++;
    }

    /** Goes back and forth between Java and calls that block, and counts those that came back early. */
    static void alternate(int rounds, int scale) throws Exception {
        long early = 0, spun = 0, blocked = 0;
        try (Selector selector = Selector.open(); DatagramSocket socket = new DatagramSocket(0, InetAddress.getLoopbackAddress())) {
            socket.setSoTimeout(3 * scale);
            for (int i = 0; i < rounds; i++) {
                long start = System.nanoTime();
                spin((1_000_000L + i * 7919 % 1000 * 2000) * scale);
                long middle = System.nanoTime();
                block(i % 3, selector, socket);
                long took = System.nanoTime() - middle;
                // The JDK counts these times in whole milliseconds.
                if (took < 1_000_000) early++;
                spun += middle - start;
                blocked += took;
            }
        }
        System.out.println(early + " " + spun + " " + blocked);
    }

    static void block(int how, Selector selector, DatagramSocket socket) throws Exception {
        try {
            if (how == 0) Thread.sleep(socket.getSoTimeout());
            else if (how == 1) selector.select(socket.getSoTimeout());
            else socket.receive(new DatagramPacket(new byte[1], 1));
        } catch (SocketTimeoutException expected) {}
    }

    static void many() throws Exception { NEVER.await(); }

    static void few() throws Exception { NEVER.await(); }

    /** Leaves its callers in the heap, and then blocks in native code, which keeps its carrier. */
    static void outer(int depth) throws Exception {
        if (depth > 0) {
            outer(depth - 1);
            return;
        }
        Thread.sleep(1);
        java.io.InputStream silent = new ProcessBuilder("cat").start().getInputStream();
        STARTED.countDown();
        silent.read();
    }

    /** 3,000 virtual threads of an executor wait in one place, and 1,000 of a scope or of nothing in another. */
    static void crowd() throws Exception {
        ExecutorService pool = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        Class<?> scopes = Class.forName("java.util.concurrent.StructuredTaskScope");
        Object scope = scopes.isInterface() ? scopes.getMethod("open").invoke(null) : scopes.getConstructor().newInstance();
        for (int i = 0; i < 1000; i++) {
            for (int j = 0; j < 3; j++) pool.submit(() -> { STARTED.countDown(); many(); return null; });
            Callable<Object> task = () -> { STARTED.countDown(); few(); return null; };
            if (i % 2 == 0) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, new FutureTask<>(task));
            else scopes.getMethod("fork", Callable.class).invoke(scope, task);
        }
        pool.submit(() -> { outer(20); return null; });
        STARTED.await();
        System.out.println("ready");
        System.in.read();
        // The end of this thread would wait for its scope.
        System.exit(0);
    }

    public static void main(String[] args) throws Exception {
        if (args[0].equals("crowd")) crowd(); else alternate(300 / Integer.parseInt(args[0]), Integer.parseInt(args[0]));
    }
}
