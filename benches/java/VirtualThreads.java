import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.LongAdder;

/** {@code java VirtualThreads COUNT}: runs short virtual threads, a bounded number at a time. */
public final class VirtualThreads {
    static final int WAVE = 10_000;

    public static void main(String[] args) throws InterruptedException {
        int count = Integer.parseInt(args[0]);
        LongAdder ran = new LongAdder();
        Semaphore finished = new Semaphore(0);
        long began = System.nanoTime();
        for (int started = 0; started < count; started += WAVE) {
            for (int i = 0; i < WAVE; i++) {
                Thread.startVirtualThread(() -> {
                    ran.increment();
                    finished.release();
                });
            }
            finished.acquire(WAVE);
        }
        System.out.println("ns " + (double) (System.nanoTime() - began) / count);
        if (ran.sum() == count) System.out.println("done");
    }
}
