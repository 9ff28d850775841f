import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.*;

/**
 * For each line that names a kind of thread, waits for locks, and prints the nanoseconds by method:
 * the least for which a thread was seen to wait, and the most for which it can have.
 */
public class Queues {
    static class Own extends ReentrantLock {}

    interface Step { void run() throws Exception; }

    static ThreadFactory threads;
    static final Map<String, Long> WAITED = new ConcurrentSkipListMap<>();
    static long least;

    static Thread start(Step step) {
        Thread thread = threads.newThread(() -> {
            try { step.run(); } catch (Exception e) { throw new AssertionError(e); }
        });
        thread.start();
        return thread;
    }

    static long time(Step step) throws Exception {
        long start = System.nanoTime();
        step.run();
        return System.nanoTime() - start;
    }

    static void awaitParking(Thread thread) throws Exception {
        while (thread.isAlive() && !thread.getState().name().endsWith("WAITING")) Thread.sleep(1);
    }

    static void reentrant(Lock lock) { lock.lock(); }

    static void givingUp(Lock lock) {
        try { lock.tryLock(1, TimeUnit.HOURS); } catch (InterruptedException expected) {}
    }

    static void reading(Lock lock) throws Exception { lock.lockInterruptibly(); }

    static void stamped(StampedLock lock) { lock.writeLock(); }

    static void permit(Semaphore semaphore) throws Exception { semaphore.acquire(); }

    static void retaking(Condition condition) {
        try { condition.await(); } catch (InterruptedException expected) {}
    }

    static void longWaits() throws Exception {
        Lock own = new Own(), never = new ReentrantLock();
        ReadWriteLock shared = new ReentrantReadWriteLock();
        StampedLock stamped = new StampedLock();
        Semaphore semaphore = new Semaphore(0);
        CountDownLatch latch = new CountDownLatch(1);
        own.lock();
        never.lock();
        shared.writeLock().lock();
        long stamp = stamped.readLock();
        Map<String, Step> steps = new TreeMap<>();
        steps.put("reentrant", () -> reentrant(own));
        steps.put("reading", () -> reading(shared.readLock()));
        steps.put("stamped", () -> stamped(stamped));
        steps.put("permit", () -> permit(semaphore));
        List<Thread> all = new ArrayList<>(Collections.singleton(start(latch::await)));
        steps.forEach((name, step) -> all.add(start(() -> WAITED.put(name, time(step)))));
        Thread quitter = start(() -> WAITED.put("givingUp", time(() -> givingUp(never))));
        all.add(quitter);

        // An interrupt wakes this one while its lock is taken.
        Lock held = new ReentrantLock();
        AtomicLong retaken = new AtomicLong();
        Thread retaker = start(() -> {
            held.lock();
            retaking(held.newCondition());
            retaken.set(System.nanoTime());
        });
        all.add(retaker);
        for (Thread thread : all) awaitParking(thread);
        held.lock();
        long woken = System.nanoTime();
        retaker.interrupt();
        while (!((ReentrantLock) held).hasQueuedThread(retaker)) Thread.sleep(1);
        awaitParking(retaker);

        least = time(() -> Thread.sleep(300));
        quitter.interrupt();
        held.unlock();
        own.unlock();
        shared.writeLock().unlock();
        stamped.unlockRead(stamp);
        semaphore.release();
        latch.countDown();
        for (Thread thread : all) thread.join();
        WAITED.put("retaking", retaken.get() - woken);
    }

    static long briefly(Lock lock) {
        long start = System.nanoTime();
        lock.lock();
        return System.nanoTime() - start;
    }

    /** The lock is fair, so once the threads have queued, each turn is a wait. */
    static void shortWaits() throws Exception {
        ReentrantLock lock = new ReentrantLock(true);
        List<Thread> all = new ArrayList<>();
        WAITED.put("briefly", 0L);
        lock.lock();
        for (int i = 0; i < 4; i++) {
            all.add(start(() -> {
                long sum = 0;
                for (int turn = 0; turn < 1000; turn++) {
                    sum += briefly(lock);
                    for (long end = System.nanoTime() + 100_000; System.nanoTime() < end; ) {}
                    lock.unlock();
                }
                WAITED.merge("briefly", sum, Long::sum);
            }));
        }
        for (Thread thread : all) awaitParking(thread);
        lock.unlock();
        for (Thread thread : all) thread.join();
    }

    public static void main(String[] args) throws Exception {
        ScheduledExecutorService idle = Executors.newScheduledThreadPool(1);
        idle.scheduleWithFixedDelay(() -> {}, 0, 20, TimeUnit.MILLISECONDS);
        System.out.println("ready");
        for (Scanner in = new Scanner(System.in); in.hasNext(); ) {
            String kind = in.next();
            threads = Thread::new;
            if (kind.equals("virtual")) {
                Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
                threads = (ThreadFactory) Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
            }
            longWaits();
            shortWaits();
            System.out.println("waited least=" + least + ", " + WAITED);
        }
        idle.shutdown();
    }
}
