import java.io.BufferedReader;
import java.io.InputStreamReader;

/**
 * {@code java Turns WORK THREADS OPERATIONS SIDES}: runs a batch of work under one agent at a time.
 *
 * <p>Each line of input lists the sides of a round in order. The answer lists the nanoseconds that
 * an operation took under each.
 */
public final class Turns {
    enum Work { Calls, Throws, Allocates, Collects, Direct, DirectWithLocals }

    static final int DEPTH = 16;
    static final RuntimeException THROWN = new RuntimeException();

    static Work work;
    static int threads, operations, sides;

    static native int giveTurn(int side);

    static native int setAudit(boolean on);

    static native long delivered(int side);

    static native void callDirectly(int side, Thread thread, int calls, int perFrame);

    static final class Batch extends Thread {
        final int side;
        long nanos;
        int hash;
        Object last;

        Batch(int side) {
            this.side = side;
        }

        static int mix(int hash) {
            return hash * 33 + 1;
        }

        static void fail() {
            throw THROWN;
        }

        void calls() {
            for (int i = operations; i > 0; i--) hash = mix(hash);
        }

        void exceptions() {
            for (int i = operations; i > 0; i--) {
                try {
                    fail();
                } catch (RuntimeException expected) {
                    hash++;
                }
            }
        }

        void descend(int frames) {
            if (frames > 0) {
                descend(frames - 1);
            } else if (work == Work.Allocates) {
                for (int i = operations; i > 0; i--) last = new long[4];
            } else {
                callDirectly(side, this, operations, work == Work.Direct ? operations : 20);
            }
        }

        @Override
        public void run() {
            long began = System.nanoTime();
            if (work == Work.Calls) calls();
            else if (work == Work.Throws) exceptions();
            else if (work == Work.Collects) for (int i = operations; i > 0; i--) System.gc();
            else descend(DEPTH);
            nanos = System.nanoTime() - began;
        }
    }

    static boolean isDirect() {
        return work == Work.Direct || work == Work.DirectWithLocals;
    }

    static void check(int error) {
        if (error != 0) throw new IllegalStateException("the referee met JVMTI error " + error);
    }

    static double turn(int side) throws InterruptedException {
        // Even a direct call needs this, since it fails if the side has no callback.
        check(giveTurn(side));
        if (isDirect()) check(giveTurn(-1));
        Batch[] batches = new Batch[threads];
        for (int i = 0; i < threads; i++) batches[i] = new Batch(side);
        for (Batch batch : batches) batch.start();
        long nanos = 0;
        for (Batch batch : batches) {
            batch.join();
            if (batch.nanos == 0) throw new IllegalStateException("a batch did not finish");
            nanos += batch.nanos;
        }
        return (double) nanos / threads / operations;
    }

    /** Fails unless each side, in its turn, is sent an event for each operation and the rest none. */
    static void audit() throws InterruptedException {
        for (int side = 0; side < sides && !isDirect(); side++) {
            check(giveTurn(side));
            check(setAudit(true));
            turn(side);
            check(setAudit(false));
            for (int other = 0; other < sides; other++) {
                long events = delivered(other);
                if (other == side ? events < (long) threads * operations : events != 0) {
                    throw new IllegalStateException(
                            "side " + other + " had " + events + " events in the turn of " + side);
                }
            }
        }
    }

    public static void main(String[] args) throws Exception {
        work = Work.valueOf(args[0]);
        threads = Integer.parseInt(args[1]);
        operations = Integer.parseInt(args[2]);
        sides = Integer.parseInt(args[3]);
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            StringBuilder answer = new StringBuilder("round");
            for (String side : line.split(" ")) {
                answer.append(' ').append(turn(Integer.parseInt(side)));
            }
            System.out.println(answer);
        }
        audit();
        check(giveTurn(-1));
    }
}
