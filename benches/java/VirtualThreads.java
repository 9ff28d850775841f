import java.util.concurrent.Semaphore;

/** {@code java VirtualThreads COUNT}: runs short virtual threads, a wave at a time. */
public final class VirtualThreads implements Runnable {
    static final int WAVE = 10_000;

    final Semaphore finished = new Semaphore(0);

    /** One wave. It returns only once each of its threads has run. */
    public void run() {
        for (int i = 0; i < WAVE; i++) Thread.startVirtualThread(finished::release);
        finished.acquireUninterruptibly(WAVE);
    }

    public static void main(String[] args) {
        int count = Integer.parseInt(args[0]);
        Runnable wave = new VirtualThreads();
        long began = System.nanoTime();
        for (int started = 0; started < count; started += WAVE) wave.run();
        System.out.println("ns " + (double) (System.nanoTime() - began) / count);
        System.out.println("done");
    }
}
