import java.lang.instrument.*;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;

/** Spends nearly all its time in `hot`, which gets inlined, until its input ends. */
public class Older {
    static class Work {
        static long sink;

        static String version() { return "version one"; }

        static long hot(long x) {
            x = x / (x % 7 | 3) + 0x123456789abcdefL;
            x = x / (x % 5 | 9) + 0x7edcba987654321L;
            return x / (x % 11 | 5) + 0x5deece66d12345L;
        }

        static void serve() {
            for (long i = 0; i < 2000; i++) sink = hot(hot(sink + i));
        }

        /** It has no branch that is first taken after it has been compiled. */
        static void forEver() {
            for (long i = 0; ; i++) sink = hot(hot(sink + i));
        }

        // More methods.
    }

    /** Changes `Work` as a tool does that then goes away. */
    public static void premain(String options, Instrumentation tool) throws Exception {
        ClassFileTransformer change = new ClassFileTransformer() {
            public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
                if (old == null) return null;
                String text = new String(bytes, StandardCharsets.ISO_8859_1);
                return text.replace("version one", "version two").getBytes(StandardCharsets.ISO_8859_1);
            }
        };
        tool.addTransformer(change, true);
        tool.retransformClasses(Work.class);
        tool.removeTransformer(change);
    }

    static void start(Runnable work) {
        Thread thread = new Thread(work);
        thread.setDaemon(true);
        thread.start();
    }

    public static void main(String[] args) throws Exception {
        Runnable work = () -> {
            if (args[0].equals("loop")) Work.forEver();
            for (;;) Work.serve();
        };
        start(work);
        // Each line starts another thread, except the first. Under -Xbatch, work waits for the compiler.
        for (int lines = 0; System.in.read() >= 0; lines++) {
            if (lines > 0) start(work);
            for (long before = Work.sink; Work.sink == before; ) Thread.sleep(1);
            System.err.println("working");
        }
        System.out.println(Work.version());
    }
}
