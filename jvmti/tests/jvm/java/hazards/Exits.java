/** The ways in which an application ends. */
class Exits {
    static void returns() throws Exception {
        Thread.sleep(200);
    }

    static void exits() throws Exception {
        returns();
        System.exit(7);
    }

    static void halts() throws Exception {
        returns();
        Runtime.getRuntime().halt(7);
    }

    static volatile long spins;
    static volatile boolean isSpinning = true;
    static Object[] ballast;

    static final class Counter { long value; }

    /** Compiled, it keeps its counter in a register, and a walk has to make the object. */
    static void spin(long turns) {
        Counter counter = new Counter();
        while (isSpinning && counter.value < turns) spins = ++counter.value;
    }

    static void haltsWithHeapFull() throws Exception {
        for (int i = 0; i < 30_000; i++) spin(20);
        Thread spinner = new Thread(() -> spin(Long.MAX_VALUE));
        spinner.setDaemon(true);
        spinner.start();
        Runtime runtime = Runtime.getRuntime();
        Class.forName("java.lang.Shutdown");
        try {
            while (true) {
                Object[] more = new Object[1 << 12];
                more[0] = ballast;
                ballast = more;
            }
        } catch (OutOfMemoryError full) {
            runtime.halt(7);
        }
    }

    /** If it is `tight`, not even an exception fits. */
    static void haltsWithNoRoom() throws Exception {
        Runtime runtime = Runtime.getRuntime();
        Class.forName("java.lang.Shutdown");
        Hazards.agent(0, new String[1]);
        for (int size : Boolean.getBoolean("tight") ? new int[] {1 << 12, 8} : new int[] {1 << 12}) {
            try {
                while (true) {
                    Object[] more = new Object[size];
                    more[0] = ballast;
                    ballast = more;
                }
            } catch (OutOfMemoryError full) { }
        }
        runtime.halt(7);
    }

    static void exitsFromVirtual() throws Exception {
        returns();
        Hazards.startVirtual(() -> System.exit(7)).join();
    }

    static void callsInHook() {
        Runtime.getRuntime().addShutdownHook(new Thread(Hazards::once));
        System.exit(7);
    }

    static void endsThread() throws Exception {
        new Thread(() -> { }, "trigger").start();
        Thread.sleep(60_000);
    }

    static void collects() {
        Hazards.once();
        System.gc();
    }

    static void frees() {
        Hazards.agent(0, new Object());
        System.gc();
        Hazards.agent(1, null);
    }

    static void freesAndExits() {
        frees();
        System.exit(7);
    }

    static void freesAndHalts() {
        frees();
        Runtime.getRuntime().halt(7);
    }

    static void freesAndExitsFromVirtual() throws Exception {
        frees();
        Hazards.startVirtual(() -> System.exit(7)).join();
    }

    /** A daemon thread that stays uses the agent. */
    static void leavesThread() throws Exception {
        java.util.concurrent.CountDownLatch used = new java.util.concurrent.CountDownLatch(1);
        Thread left = new Thread(() -> {
            Hazards.once();
            used.countDown();
            while (true) java.util.concurrent.locks.LockSupport.park();
        }, "left");
        left.setDaemon(true);
        left.start();
        used.await();
    }

    static volatile boolean isHolding, isWanted;

    static void holding() {
        Thread holder = new Thread(() -> {
            synchronized (Exits.class) {
                isHolding = true;
                while (!isWanted) Thread.yield();
            }
        }, "holder");
        holder.setDaemon(true);
        holder.start();
        while (!isHolding) Thread.yield();
    }

    static void takeLock() {
        isWanted = true;
        synchronized (Exits.class) {
            System.out.println("locked");
        }
    }
}
