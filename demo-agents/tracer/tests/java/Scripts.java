import java.io.DataInputStream;
import java.io.InputStream;

/** Runs as many classes as its argument says, each under a new name, or else passes on a huge string. */
public class Scripts {
    public static class Script000000 implements Runnable {
        public void run() { }
    }

    static int parse(String text) {
        return text.length();
    }

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            parse(new String(new char[199]).replace('\0', 'x') + "\ud83d\ude00" + new String(new char[20 << 20]));
            return;
        }
        InputStream in = Scripts.class.getResourceAsStream("Scripts$Script000000.class");
        byte[] template = new byte[in.available()];
        new DataInputStream(in).readFully(template);
        for (int i = 0; i < Integer.parseInt(args[0]); i++) {
            byte[] bytes = new String(template, "ISO-8859-1").replace("000000", "" + (100_000 + i)).getBytes("ISO-8859-1");
            Class<?> script = new ClassLoader() {
                Class<?> define() { return defineClass(null, bytes, 0, bytes.length); }
            }.define();
            ((Runnable) script.getConstructor().newInstance()).run();
            if (i % 1000 == 0) System.gc();
        }
    }
}
