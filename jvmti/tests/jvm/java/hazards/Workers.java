import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** Threads that are busy until the agent has done enough rounds on them. */
class Workers {
    static volatile boolean isOver;
    static final Object LOCK = new Object();
    static final AtomicInteger STOPS = new AtomicInteger();

    static class Stop extends RuntimeException { }

    static void during(int count, Runnable step) throws Exception {
        List<Thread> threads = Hazards.start(count, () -> {
            Thread.currentThread().setName("worker");
            while (!isOver) step.run();
        });
        Hazards.agent(0, null);
        isOver = true;
        Hazards.join(threads);
    }

    static void churn() throws Exception {
        during(3, () -> {
            try {
                Thread child = Hazards.start(1, () -> { }).get(0);
                Hazards.agent(1, child);
                child.join();
            } catch (InterruptedException unexpected) {
                throw new AssertionError(unexpected);
            }
        });
    }

    static void call() throws Exception {
        during(3, () -> Hazards.agent(1, null));
    }

    /** A breakpoint inside an instruction changes its operand. */
    static void retransformBeside() throws Exception {
        Victim.answer();
        List<Thread> threads = Hazards.start(1, () -> {
            while (!isOver) Hazards.agent(1, Blocker.class);
        });
        threads.addAll(Hazards.start(1, () -> {
            while (!isOver) if (Victim.answer() != 12345) throw new AssertionError();
        }));
        Hazards.agent(0, Victim.class);
        isOver = true;
        Hazards.join(threads);
    }

    /** Holds the lock that attaching and detaching need before JDK 19. */
    static void holdGroup() throws Exception {
        during(1, () -> {
            Hazards.agent(1, null);
            synchronized (Hazards.GROUP) {
                Hazards.agent(2, null);
            }
        });
    }

    static void onVirtual(Runnable step) throws Exception {
        Thread thread = Hazards.startVirtual(() -> {
            while (!isOver) step.run();
        });
        Hazards.agent(0, thread);
        isOver = true;
        thread.join();
    }

    static void callVirtual() throws Exception {
        onVirtual(() -> Hazards.agent(1, null));
    }

    static volatile boolean isOwning;

    static void ownVirtual() throws Exception {
        Thread owner = Hazards.startVirtual(() -> {
            synchronized (Workers.class) {
                Hazards.agent(0, Thread.currentThread());
                isOwning = true;
                while (isOwning) { }
            }
        });
        while (!isOwning) Thread.sleep(1);
        Hazards.agent(0, owner);
        isOwning = false;
    }

    static void waitVirtual() throws Exception {
        onVirtual(() -> {
            synchronized (LOCK) {
                try {
                    LOCK.wait(2);
                } catch (InterruptedException unexpected) {
                    throw new AssertionError(unexpected);
                }
            }
        });
    }

    /** Wakes often enough for the JVM to compile the native method behind `wait`. */
    static void wakeVirtual() throws Exception {
        Runnable wake = () -> {
            for (int round = 0; round < 1000; round++) {
                synchronized (LOCK) {
                    try {
                        LOCK.wait(1);
                    } catch (InterruptedException unexpected) {
                        throw new AssertionError(unexpected);
                    }
                }
            }
        };
        ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, wake)).join();
        Hazards.once();
    }

    /** Waiting gives the lock a full monitor, which keeps track of threads. */
    static void holdMonitor() throws Exception {
        synchronized (LOCK) {
            LOCK.wait(1);
            Hazards.agent(0, LOCK);
        }
    }

    /** The agent stops this thread while it is in a handler, or in the native method. */
    static void stopped() {
        new Stop();
        for (int round = 0; round < 3; round++) {
            try {
                try {
                    Hazards.agent(round, null);
                    throw new IllegalStateException();
                } catch (IllegalStateException expected) {
                    while (!isOver) Thread.yield();
                }
            } catch (Stop stop) {
                STOPS.incrementAndGet();
            }
        }
        System.out.println("stops: " + STOPS);
    }

    /** Gives up its carrier between its 12 visits in each way, and tries to inside some. */
    static void visit() {
        for (int step = 1; step < 12; step += 2) {
            int next = step + 1;
            Hazards.agent(step, (Runnable) () -> {
                Thread.yield();
                Hazards.agent(next, null);
            });
            Thread.yield();
            synchronized (LOCK) {
                try {
                    LOCK.wait(1);
                    Thread.sleep(1);
                } catch (InterruptedException unexpected) {
                    throw new AssertionError(unexpected);
                }
            }
        }
    }

    static void visitors() throws Exception {
        Hazards.join(Hazards.start(8, Workers::visit));
        Hazards.agent(-8 * 12, null);
    }

    static void virtualVisitors() throws Exception {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 8; i++) threads.add(Hazards.startVirtual(Workers::visit));
        Hazards.join(threads);
        Hazards.agent(-8 * 12, null);
    }

    static void count() {
        int before = Thread.activeCount();
        Hazards.once();
        System.out.println("more threads in the application's group: " + (Thread.activeCount() - before));
    }
}
