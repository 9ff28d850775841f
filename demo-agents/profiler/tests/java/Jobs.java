import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Random;
import java.util.zip.Deflater;

/** A thread that takes the name of each job, which lasts 5 ms. The kernel sees no difference in two. */
public class Jobs {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static final byte[] NOISE = new byte[20_000];
    static volatile Object sink;

    public static void main(String[] args) throws Exception {
        new Random(1).nextBytes(NOISE);
        Thread worker = new Thread(() -> {
            for (int i = 0; i < Integer.parseInt(args[0]); i++) {
                run("a-worker-that-is-on-import", Jobs::importJob);
                run("a-worker-that-is-on-\u00e9xport", Jobs::exportJob);
                run("\u538b\u7f29-\ud83d\udce6", Jobs::nativeJob);
            }
        });
        worker.start();
        worker.join();
    }

    static void run(String name, Runnable job) {
        Thread.currentThread().setName(name);
        long end = THREADS.getCurrentThreadCpuTime() + 5_000_000;
        while (THREADS.getCurrentThreadCpuTime() < end) job.run();
    }

    static void importJob() {
        spin();
    }

    static void exportJob() {
        spin();
    }

    static void nativeJob() {
        Deflater deflater = new Deflater();
        deflater.setInput(NOISE);
        deflater.finish();
        deflater.deflate(new byte[21_000]);
        deflater.end();
    }

    static void spin() {
        long sum = 0;
        for (int i = 0; i < 100_000; i++) sum += sum * 31 + i ^ sum >>> 7;
        sink = new long[1_000 + (int) (sum & 1)];
    }
}
