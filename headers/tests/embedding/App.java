/** Loads the library in the property `load`, collects three times, and waits for a line of input. */
public class App {
    public static void main(String[] args) throws Exception {
        String library = System.getProperty("load");
        if (library != null) {
            System.out.println("app loads");
            System.loadLibrary(library);
        }
        System.out.println("app ready");
        System.in.read();
        for (int i = 0; i < 3; i++) {
            System.gc();
        }
        System.out.println("app done");
    }
}
