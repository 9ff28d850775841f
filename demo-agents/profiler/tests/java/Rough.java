import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;

/** Deep stacks, odd names, exhaustion, and an exit under load. */
public class Rough {
    public static volatile Object sink;

    public static class Plain implements Runnable {
        public void run() { sink = new Plain(); }
    }

    static class Loader extends ClassLoader {
        Runnable define(byte[] bytes) throws Exception {
            return (Runnable) defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
        }
    }

    static String utf(String text) throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new DataOutputStream(bytes).writeUTF(text);
        return bytes.toString("ISO-8859-1");
    }

    static byte[] renamed(String name) throws Exception {
        byte[] bytes = Files.readAllBytes(Paths.get(Rough.class.getResource("Rough$Plain.class").toURI()));
        return new String(bytes, "ISO-8859-1").replace(utf("Rough$Plain"), utf(name)).getBytes("ISO-8859-1");
    }

    static void descend(int depth) {
        if (depth > 1) descend(depth - 1);
        else sink = new short[100];
    }

    /** Allocates in each of the last frames that fit. */
    static int overflow() {
        try {
            int left = overflow();
            if (left > 0) sink = new char[100];
            return left - 1;
        } catch (StackOverflowError expected) {
            return 20;
        }
    }

    static void fillHeap() {
        List<byte[]> kept = new ArrayList<>();
        try {
            while (true) kept.add(new byte[1 << 18]);
        } catch (OutOfMemoryError expected) {
            kept = null;
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 8192; i++) sink = new byte[1024];
        descend(1_000);
        Thread deep = new Thread(null, () -> descend(10_000), "deep", 16 << 20);
        deep.start();
        deep.join();
        overflow();
        new Loader().define(renamed("a\ud83d\ude00\0\ud800\n\"<script> 1")).run();
        fillHeap();
        byte[] plain = renamed("Busy");
        for (int i = 0; i < 2; i++) {
            Thread busy = new Thread(() -> {
                try {
                    while (true) new Loader().define(plain).run();
                } catch (Exception error) {
                    error.printStackTrace();
                }
            });
            busy.setDaemon(true);
            busy.start();
        }
        System.gc();
        Thread.sleep(50);
        System.out.println("done");
        System.exit(7);
    }
}
