/** A class to unload, redefine and confuse with its twin from another loader. */
public class Victim {
    public String text = "old";

    public static int answer() {
        return 12345;
    }

    public int length(Victim other) {
        return other.text.length();
    }

    static int whileRunning(byte[] bytes) {
        if (bytes != null) {
            Hazards.agent(0, bytes);
        }
        return 12345;
    }
}
