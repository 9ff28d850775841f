import java.util.Arrays;
import java.util.List;

/** A field, a parameter and a result of every type. */
public class CoverageValues {
    boolean z = true;
    byte b = -2;
    char c = '\u20ac';
    short s = -300;
    int i = 70000;
    long j = 1L << 40;
    float f = 1.5f;
    double d = -2.25;
    String t = "text";

    static boolean sz = true;
    static byte sb = -2;
    static char sc = '\u20ac';
    static short ss = -300;
    static int si = 70000;
    static long sj = 1L << 40;
    static float sf = 1.5f;
    static double sd = -2.25;
    static String st = "text";

    static final String ODD = new String("a\0\u00e9\ud83d\ude00");
    static final String LONE = new String("a\ud83d");
    static final RuntimeException FAILURE = new IllegalStateException("as planned");
    static int voids;
    static List<String> list;
    int[] array;

    CoverageValues() {}

    CoverageValues(int i, String t) {
        this.i = i;
        this.t = t;
    }

    boolean z() { return z; }
    byte b() { return b; }
    char c() { return c; }
    short s() { return s; }
    int i() { return i; }
    long j() { return j; }
    float f() { return f; }
    double d() { return d; }
    String t() { return t; }
    void v() { voids++; }

    static boolean sz() { return sz; }
    static byte sb() { return sb; }
    static char sc() { return sc; }
    static short ss() { return ss; }
    static int si() { return si; }
    static long sj() { return sj; }
    static float sf() { return sf; }
    static double sd() { return sd; }
    static String st() { return st; }

    static String join(
            boolean z, byte b, char c, short s, int i, long j, float f, double d, String t) {
        return z + " " + b + " '" + c + "' " + s + " " + i + " " + j + " " + f + " " + d
                + " \"" + t + "\"";
    }

    String results() {
        v();
        return join(z(), b(), c(), s(), i(), j(), f(), d(), t());
    }

    void callAll() { v(); z(); b(); c(); s(); i(); j(); f(); d(); t(); }

    static String statics() { return join(sz, sb, sc, ss, si, sj, sf, sd, st); }

    String locals(boolean z, byte b, char c, short s, int i, long j, float f, double d, String t) {
        String later = join(z, b, c, s, i, j, f, d, t);
        return later;
    }

    String passFields() { return locals(z, b, c, s, i, j, f, d, t); }

    void overwrite() {
        z = false; b = 3; c = 'x'; s = 4; i = -5; j = -6; f = 7.5f; d = 8.5; t = "new";
        array = null;
        si = 9;
    }

    static String show(Object array) { return Arrays.deepToString(new Object[] {array}); }
    static int count(List<String> items) { return items.size(); }
    static void fail() { throw FAILURE; }
    static int own(CoverageValues values) { return values.i; }

    static class Child extends CoverageValues {
        @Override int i() { return -1; }
    }

    static class Natives {
        static native boolean nz(boolean value);
        static native byte nb(byte value);
        static native char nc(char value);
        static native short ns(short value);
        static native int ni(int value);
        static native long nj(long value);
        static native float nf(float value);
        static native double nd(double value);
        static native String nt(String value);
        static native int[] na(int[] value);
        static native void nothing();
        static native int overloaded(int value);
        static native long overloaded(long value);
        static native String narrow(Object value);
        static native void failing(int how);
        native String all(
                boolean z, byte b, char c, short s, int i, long j, float f, double d, String t);

        static String echo() {
            nothing();
            return join(nz(true), nb((byte) -2), nc('\u20ac'), ns((short) -300), ni(70000),
                    nj(1L << 40), nf(1.5f), nd(-2.25), nt("text"));
        }

        static String passAll() {
            return new Natives().all(true, (byte) -2, '\u20ac', (short) -300,
                    70000, 1L << 40, 1.5f, -2.25, "text");
        }
    }
}
