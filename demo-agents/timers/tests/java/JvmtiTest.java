package nsk.jvmti.unit.timers;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** Drives the agent's native methods. Its argument says how worker 2 misbehaves, if at all. */
public class JvmtiTest {
    static native void RegisterCompletedThread(Thread thread, int threadNumber, int iterationCount);
    static native void Analyze();
    static native int GetResult();

    static final ThreadMXBean CLOCK = ManagementFactory.getThreadMXBean();
    static final CountDownLatch DONE = new CountDownLatch(3);

    public static void main(String[] args) throws Exception {
        if (args[0].equals("attach")) {
            System.out.println("waiting");
            System.in.read();
        }
        System.loadLibrary("timers");
        for (int number = 1; number <= 3; number++) {
            int n = number;
            String fault = n == 2 ? args[0] : "";
            Thread worker = new Thread(() -> work(n, fault), "worker-" + n);
            worker.setDaemon(true);
            worker.start();
            if (fault.equals("ends")) worker.join();
        }
        DONE.await();
        Analyze();
        System.exit(GetResult());
    }

    static void work(int number, String fault) {
        burn(40 * number);
        Thread thread = Thread.currentThread();
        if (fault.equals("null")) thread = null;
        if (fault.equals("impostor")) {
            thread = new Thread(JvmtiTest::park);
            thread.setDaemon(true);
            thread.start();
        }
        RegisterCompletedThread(thread, number, 1000 * number);
        if (fault.equals("overtime")) burn(80);
        DONE.countDown();
        if (!fault.equals("ends")) park();
    }

    static void burn(long millis) {
        long end = CLOCK.getCurrentThreadCpuTime() + millis * 1_000_000;
        while (CLOCK.getCurrentThreadCpuTime() < end) {}
    }

    static void park() {
        while (true) LockSupport.park();
    }
}
