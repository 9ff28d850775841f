import java.util.concurrent.*;

/** 200 threads allocate in step, so each collection finds their buffers half used. Prints the bytes. */
public class InStep {
    static volatile Object sink;

    static void work() { for (int i = 0; i < 50; i++) sink = new byte[1400]; }

    public static void main(String[] args) {
        CyclicBarrier barrier = new CyclicBarrier(200);
        for (int i = 0; i < 200; i++) {
            new Thread(new FutureTask<>(() -> {
                for (int round = 0; round < 100; round++) { work(); barrier.await(); }
                return null;
            })).start();
        }
        System.out.println(200L * 100 * 50 * 1416);
    }
}
