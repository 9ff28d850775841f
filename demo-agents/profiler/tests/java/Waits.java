import java.util.concurrent.ThreadFactory;

/** Sleeps, and blocks on monitors, and prints how many nanoseconds each took. */
public class Waits {
    static class Gate {}

    static long blocked;

    static long nap() throws Exception {
        long start = System.nanoTime();
        Thread.sleep(1000);
        return System.nanoTime() - start;
    }

    static void enter(Gate gate) {
        long start = System.nanoTime();
        synchronized (gate) { blocked += System.nanoTime() - start; }
    }

    static void contend(ThreadFactory threads) throws Exception {
        for (int i = 0; i < 10; i++) {
            Gate gate = new Gate();
            Thread thread = threads.newThread(() -> enter(gate));
            synchronized (gate) {
                thread.start();
                while (thread.getState() != Thread.State.BLOCKED) Thread.sleep(1);
                Thread.sleep(50);
            }
            thread.join();
        }
    }

    public static void main(String[] args) throws Exception {
        if (args[0].equals("nap")) {
            System.out.println(nap());
            return;
        }
        ThreadFactory threads = Thread::new;
        if (args[0].equals("virtual")) {
            Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
            threads = (ThreadFactory) Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
        }
        contend(threads);
        System.out.println(blocked);
    }
}
