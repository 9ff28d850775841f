import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Blocks in every way that Java can: as the application, and again inside the agent's handlers. */
public class Blocker {
    static class LoadedLate {}

    public static void block() throws InterruptedException {
        Object lock = new Object();
        CountDownLatch held = new CountDownLatch(1);
        Thread caller = Thread.currentThread();
        CountDownLatch entering = new CountDownLatch(1);
        Hazards.start(1, () -> {
            synchronized (lock) {
                held.countDown();
                // A thread that is ending, or is inside a monitor event, may show another state.
                for (int i = 0; i < 500; i++) {
                    if (entering.getCount() == 0 && caller.getState() == Thread.State.BLOCKED) {
                        break;
                    }
                    LockSupport.parkNanos(1_000_000);
                }
                LockSupport.parkNanos(5_000_000);
            }
        });
        held.await();
        entering.countDown();
        synchronized (lock) {
            lock.wait(1);
        }
        Thread.sleep(1);
        Thread.yield();
    }

    static void live() {
        try {
            for (int i = 0; i < 2; i++) {
                block();
            }
            java.lang.reflect.Array.newInstance(LoadedLate.class, 1);
            throw new InterruptedException();
        } catch (InterruptedException own) {
            // It is thrown for the sake of the events.
        }
    }

    static void run() throws Exception {
        // A class event's handler must not need the class that is loading, and `block` does not always wait.
        new CountDownLatch(1).await(1, TimeUnit.MILLISECONDS);
        block();
        Thread platform = new Thread(Blocker::live, "subject");
        platform.start();
        platform.join();
        if (!System.getProperty("java.specification.version").matches("1.8|11|17")) {
            Class<?> type = Class.forName("java.lang.Thread$Builder");
            Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
            type.getMethod("name", String.class).invoke(builder, "subject");
            Runnable body = Blocker::live;
            ((Thread) type.getMethod("start", Runnable.class).invoke(builder, body)).join();
        }
    }
}
