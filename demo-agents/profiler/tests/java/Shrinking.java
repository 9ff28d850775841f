import java.util.ArrayList;
import java.util.List;
import java.util.zip.Deflater;

/**
 * For args[0] milliseconds, virtual threads yield and call native code, while their carriers are
 * renamed and the heap grows and shrinks.
 */
public class Shrinking {
    static volatile Object sink;
    static volatile boolean isOver;

    public static void main(String[] args) throws Exception {
        Thread[] threads = new Thread[30];
        for (int i = 0; i < threads.length; i++) threads[i] = Thread.startVirtualThread(Shrinking::first);
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1_000_000;
        for (int round = 0; System.nanoTime() < end; round++) {
            List<byte[]> ballast = new ArrayList<>();
            for (int i = 0; i < 200; i++) ballast.add(new byte[100_000]);
            for (Thread thread : Thread.getAllStackTraces().keySet()) {
                if (thread.getName().contains("worker")) thread.setName("worker-" + "\u4e2d".repeat(round * 7 % 300));
            }
            ballast.clear();
            System.gc();
            Thread.sleep(10);
        }
        isOver = true;
        for (Thread thread : threads) thread.join();
    }

    static void first() {
        while (!isOver) descend(5);
    }

    static void descend(int depth) {
        if (depth > 0) {
            descend(depth - 1);
        } else {
            Thread.yield();
            work();
        }
    }

    static void work() {
        byte[] input = new byte[50_000];
        sink = input;
        Deflater deflater = new Deflater();
        deflater.setInput(input);
        deflater.finish();
        deflater.deflate(new byte[100]);
        deflater.end();
    }
}
